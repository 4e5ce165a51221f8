"""What was typed as FILE: a path, a URL, or a requirement. An existing path always wins."""

import os
import re
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sizetrack.cli.reading import ReportReader
from sizetrack.errors import SizetrackError
from sizetrack.model.report import Report
from sizetrack.model.signatures import read_signatures
from sizetrack.remote.net.addresses import is_url
from sizetrack.text import package_in

if TYPE_CHECKING:
    from sizetrack.cli.remote import Indexes
    from sizetrack.naming.target import Target
    from sizetrack.remote.listing.places import Offer

_REQUIREMENT = re.compile(r"(?P<name>[A-Za-z0-9][\w.-]*)\s*(\[[^\]]*\])?\s*([(<>=!~].*)?", re.ASCII)
_FILE_NAME = re.compile(
    r"\.(whl|zip|conda|json|tar|tgz|gz|bz2|xz|zst|so(\.[0-9.]+)?|dll|dylib|pyd|exe|a|o|cubin|fatbin)$"
)
_WITH_EXTRAS = re.compile(r"(?P<file>.+\.whl)\[(?P<extras>[\w.,\s-]*)\]")


@dataclass(frozen=True)
class Input:
    name: str  # a path, unless there is an offer
    extras: frozenset[str] = frozenset()
    offer: "Offer | None" = None
    # Of a requirement: what its wheel was picked for, and when that came out.
    target: "Target | None" = None
    day: date | None = None

    @property
    def filename(self) -> str:
        return self.offer.entry.filename if self.offer else Path(self.name).name


class Inputs:
    def __init__(self, options: Namespace, signatures: str = "", trials: bool = False) -> None:
        self._options = options
        signatures = read_signatures(options.signatures) or signatures
        self.reader = ReportReader(signatures, trials, getattr(options, "platform", ""))

    @cached_property
    def indexes(self) -> "Indexes":
        from sizetrack.cli.remote import Indexes  # slow to import, and files do not need it

        return Indexes(self._options)

    def locate(self, *names: str) -> list[Input]:
        """Requirements get wheels for one Python and platform: those of a wheel beside them."""
        found = {name: self._file(name) for name in names if not is_requirement(name)}
        if wanted := [name for name in names if name not in found]:
            wheels = [each.filename for each in found.values() if each.filename.endswith(".whl")]
            picked = self.indexes.pick(wanted, "".join(wheels[:1]))
            for name, (target, edition, extras) in zip(wanted, picked, strict=True):
                found[name] = Input(name, extras, edition.offer, target, edition.day)
        return [found[name] for name in names]

    def report(self, given: Input, trials: bool = False) -> Report:
        reader = replace(self.reader, trials=True) if trials else self.reader
        return reader.of(given.offer) if given.offer else reader.at(given.name)

    def read(self, name: str) -> Report:
        return self.report(self.locate(name)[0])

    def _file(self, name: str) -> Input:
        extras: frozenset[str] = frozenset()
        if not os.path.lexists(name) and (match := _WITH_EXTRAS.fullmatch(name)):
            name, extras = match["file"], frozenset(match["extras"].replace(",", " ").split())
        return Input(name, extras, self.indexes.at(name) if is_url(name) else None)


def is_requirement(name: str) -> bool:
    """A mistyped file name is not sent to the index."""
    match = _REQUIREMENT.fullmatch(name.strip())
    return bool(match and not _FILE_NAME.search(match["name"]) and not os.path.lexists(name))


def refuse_bare_name(name: str, unless_package_of: Sequence[str] = ()) -> None:
    """For a gate: a mistyped `dist` must not be taken for a stranger's package of that name."""
    if not (is_requirement(name) and re.fullmatch(r"[\w.-]+", name.strip())):
        return
    if not is_package_of(name, unless_package_of):
        raise SizetrackError(
            f"There is no file or folder {name}. For the package of that name, give a version: "
            f"{name}==1.0, or '{name}>=0' for its latest."
        )


def is_package_of(name: str, files: Sequence[str]) -> bool:
    return package_in(name) in {package_in(Path(file).name) for file in files}
