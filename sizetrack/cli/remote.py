"""The index that a file command asks, and the wheels that it picks there."""

from argparse import Namespace
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from urllib.parse import parse_qsl, unquote, urlsplit

from packaging.requirements import InvalidRequirement, Requirement

from sizetrack.environment import flag
from sizetrack.errors import SizetrackError
from sizetrack.naming.pythons import python_distance
from sizetrack.naming.target import Target, target_of, targets_for
from sizetrack.remote.footprint.catalogue import Catalogue, Edition
from sizetrack.remote.listing.entries import IndexEntry
from sizetrack.remote.listing.folder import folder_named
from sizetrack.remote.listing.places import Offer, Place, client_for, pip_places
from sizetrack.remote.net.addresses import is_url
from sizetrack.render.progress import notify

Pick = tuple[Target, Edition, frozenset[str]]  # with the extras that were asked for


class Indexes:
    def __init__(self, options: Namespace) -> None:
        self._options = options
        self.python, self.platform = options.python, options.platform
        self.as_of: date | None = getattr(options, "as_of", None)

    @cached_property
    def places(self) -> list[Place]:
        private = flag("SIZETRACK_ALLOW_PRIVATE_LINKS")
        links = getattr(self._options, "links", "")
        if links and is_url(links):
            return [Place("links", links, private)]
        if links:
            return [Place("folder", str(folder_named(links)))]
        if self._options.index:
            return [Place("index", self._options.index, private)]
        return pip_places(private)

    def at(self, url: str) -> Offer:
        client = client_for(url, flag("SIZETRACK_ALLOW_PRIVATE_LINKS"))
        parts = urlsplit(url)
        filename = unquote(parts.path.rstrip("/").rpartition("/")[2]) or "download"
        return Offer(IndexEntry(url, filename, dict(parse_qsl(parts.fragment))), client)

    def pick(self, names: Sequence[str], like: str = "") -> list[Pick]:
        """For one Python if any has them all. `like` is a wheel whose tags they should share."""
        requirements = [_requirement(name) for name in names]
        if like:
            own = target_of(like, date.today(), self.python, self.platform)
            # A wheel for a new Python stands against that of the nearest one.
            others = [] if self.python else targets_for("", own.platform)
            targets = [
                own,
                *sorted(others, key=lambda each: python_distance(own.python, each.python)),
            ]
        else:
            targets = targets_for(self.python, self.platform)
        catalogues = [Catalogue([self.places], target, self.as_of) for target in targets]
        common = (c for c in catalogues if all(map(c.find, requirements)))
        catalogues = [next(common, catalogues[0]), *catalogues]
        picks = [_first(requirement, catalogues) for requirement in requirements]
        for name, (_, edition, _) in zip(names, picks, strict=True):
            notify(f"{name} is {edition.offer.entry.filename}.")
        return picks


def _first(requirement: Requirement, catalogues: Sequence[Catalogue]) -> Pick:
    for catalogue in catalogues:
        if edition := catalogue.find(requirement):
            return catalogue.target, edition, frozenset(requirement.extras)
    raise catalogues[0].why_not(requirement)


def _requirement(text: str) -> Requirement:
    try:
        return Requirement(text)
    except InvalidRequirement:
        raise SizetrackError(
            f"{text} is neither a file nor a requirement such as torch==2.0.0."
        ) from None
