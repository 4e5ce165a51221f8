"""The places that packages are looked up in by name, and the files that they offer."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from packaging.utils import canonicalize_name

from sizetrack.errors import FetchError, SizetrackError
from sizetrack.remote.listing.entries import IndexEntry, Listing
from sizetrack.remote.listing.folder import list_folder, list_local_page, local_path
from sizetrack.remote.listing.pages import list_links, project_page, read_page
from sizetrack.remote.net.addresses import is_url, redact
from sizetrack.remote.net.client import Client
from sizetrack.remote.net.pip_config import pip_index, pip_setting, pip_switch
from sizetrack.text import package_in

PlaceKind = Literal["index", "links", "folder"]

_RETRIES = 3

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Offer:
    """A listed file, and the way to it."""

    entry: IndexEntry
    client: Client | None  # None for a file on this machine


class Place:
    """It may be asked from several threads."""

    def __init__(
        self, kind: PlaceKind, location: str, allow_private: bool = False, is_extra: bool = False
    ) -> None:
        self.kind, self.location, self._is_extra = kind, location, is_extra
        self.label = redact(location)
        self._client = client_for(location, allow_private) if is_url(location) else None
        self._offers: dict[str, list[Offer]] = {}

    def offers(self, package: str) -> list[Offer]:
        """Empty if it has no such package."""
        package = canonicalize_name(package)
        if package not in self._offers:
            if self.kind == "index":
                entries = self._page_of(package)
            else:
                entries = (
                    each for each in self._everything if package_in(each.filename) == package
                )
            self._offers[package] = [Offer(entry, self._client) for entry in entries]
        return self._offers[package]

    def _page_of(self, package: str) -> Iterable[IndexEntry]:
        if self._client is None:
            return list_local_page(Path(self.location, package, "index.html"))
        try:
            return read_page(self._client, project_page(self.location, package)).entries(None)
        except FetchError as error:
            if error.status in (403, 404):  # PyTorch's index says 403 for what is missing
                return ()
            if error.status == 401 and self._is_extra:
                log.warning("%s The other indexes are used, as pip would.", error)
                return ()
            raise

    @cached_property
    def _everything(self) -> list[IndexEntry]:
        listing: Listing
        if self._client:
            listing = list_links(self._client, self.location, set())
        else:
            listing = list_folder(Path(self.location))
        if listing.errors:
            raise FetchError(listing.errors[0])
        return [entry for page in listing.pages for entry in page.entries(None)]


def client_for(url: str, allow_private: bool) -> Client:
    """For a command, which has no queue to try again later."""
    return Client(url, allow_private=allow_private, retries=_RETRIES)


def pip_places(allow_private: bool = False) -> list[Place]:
    """pip's index, its extra indexes and its `find-links`, which pip searches as one."""
    indexes = (
        [] if pip_switch("no-index") else [pip_index(), *pip_setting("extra-index-url").split()]
    )
    places = [
        Place("index", url if is_url(url) else str(local_path(url)), allow_private, bool(number))
        for number, url in enumerate(dict.fromkeys(indexes))
    ]
    for link in pip_setting("find-links").split():
        if is_url(link):
            places.append(Place("links", link, allow_private))
        elif local_path(link).is_dir():
            places.append(Place("folder", str(local_path(link).resolve())))
        elif local_path(link).exists():
            raise SizetrackError(f"pip's `find-links` names {redact(link)}, which is no folder.")
    if not places:
        raise SizetrackError("pip is set to `no-index`, and has no `find-links`. Give --index.")
    return places
