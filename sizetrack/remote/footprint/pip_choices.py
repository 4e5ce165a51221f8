"""pip's settings that change which versions it installs. Each is honoured, or refused by name."""

import re
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from sizetrack.errors import SizetrackError
from sizetrack.naming.target import Target
from sizetrack.remote.net.addresses import redact
from sizetrack.remote.net.pip_config import pip_setting, pip_switch

_REFUSED = ("no-binary", "requirement", "uploaded-prior-to", "all-releases", "only-final")
_REFUSED_SWITCHES = ("pre", "no-deps", "ignore-requires-python")


@dataclass(frozen=True)
class Choices:
    constraints: list[Requirement]
    only_binary: list[str]
    prefers_binary: bool

    @classmethod
    def of_pip(cls, target: Target) -> "Choices":
        found = [*filter(pip_setting, _REFUSED), *filter(pip_switch, _REFUSED_SWITCHES)]
        if found:
            raise SizetrackError(
                f"pip is set to use `{found[0]}`, which a footprint cannot follow. Unset it."
            )
        lines = [line for name in pip_setting("constraint").split() for line in _read(name)]
        markers = target.markers | {"extra": ""}
        return cls(
            [each for each in lines if not each.marker or each.marker.evaluate(markers)],
            pip_setting("only-binary").replace(",", " ").split(),
            pip_switch("prefer-binary"),
        )

    def allows(self, package: str, version: Version) -> bool:
        own = (each for each in self.constraints if canonicalize_name(each.name) == package)
        return all(each.specifier.contains(version, prereleases=True) for each in own)

    def takes_sources(self, package: str, has_wheels: bool) -> bool:
        is_barred = {":all:", package} & {
            *self.only_binary,
            *map(canonicalize_name, self.only_binary),
        }
        return not (is_barred or (self.prefers_binary and has_wheels))


def _read(name: str) -> list[Requirement]:
    try:
        text = Path(name).expanduser().read_text("utf-8-sig").replace("\\\n", " ")
        lines = (
            re.sub(r"(^|\s)#.*|\s--hash[= ]\S+", "", each).strip() for each in text.splitlines()
        )
        found = [Requirement(line) for line in lines if line]
    except (OSError, UnicodeError, InvalidRequirement):
        found = None
    if found is None or any(each.url for each in found):
        raise SizetrackError(
            f"pip's `constraint` names {redact(name)}. A footprint follows only a file on this "
            "machine that holds names and versions."
        )
    return found
