"""What every kind of source lists."""

import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Protocol
from urllib.parse import unquote, urlsplit

from sizetrack.text import clean

_MAX_PATH_BYTES = 600


@dataclass(frozen=True, slots=True)
class IndexEntry:
    url: str
    path: str  # decoded, and without the host, which can change
    hashes: Mapping[str, str] = field(default_factory=dict)
    size: int | None = None
    uploaded: datetime | None = None
    yanked: bool = False
    requires_python: str = ""

    @property
    def filename(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def stamp(self) -> str:
        """Changes when the listing gives a reason to look at the file again."""
        if self.hashes:
            return self.hashes.get("sha256") or min(self.hashes.items())[1]
        return f"{self.size or ''} {self.uploaded.isoformat() if self.uploaded else ''}"

    def matches(self, globs: str) -> bool:
        """Any of these, or everything if there are none. A glob with a slash sees folders too."""
        paths = (self.path.lstrip("/"), "/".join(self.path.split("/")[-2:]))
        return not globs or any(
            fnmatchcase(name, glob)
            for glob in globs.split()
            for name in (paths if "/" in glob else [self.filename])
        )


class Page(Protocol):
    """It is parsed only when asked, so that a page that has not changed costs little."""

    digest: str  # equal for equal contents; empty if unknown

    def entries(self, filenames: Container[str] | None) -> Iterable[IndexEntry]:
        """All of them, or at least those with these names."""


@dataclass
class Parsed:
    found: list[IndexEntry]
    digest: str = ""

    def entries(self, filenames: Container[str] | None) -> list[IndexEntry]:
        return self.found


@dataclass
class Listing:
    pages: list[Page] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)  # of the pages that failed, if others did not


def stored_path(path: str) -> str:
    return clean(path).encode()[-_MAX_PATH_BYTES:].decode(errors="ignore")


def link_entry(
    url: str,
    hashes: object = None,
    size: object = None,
    uploaded: object = None,
    yanked: bool = False,
    requires_python: object = "",
) -> IndexEntry | None:
    """An entry from untrusted values. A bad value is left out; a bad link gives None."""
    try:
        address, _, fragment = url.strip().partition("#")
        parts = urlsplit(address)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or clean(address) != address:
        return None
    if not isinstance(hashes, dict):
        hashes = dict([fragment.partition("=")[::2]])
    valid = {
        name: value.lower()
        for name, value in hashes.items()
        if re.fullmatch(r"md5|sha[0-9]{1,3}", name)
        and re.fullmatch(r"[0-9a-fA-F]{32,128}", str(value))
        and isinstance(value, str)
    }
    known_size = size if type(size) is int and 0 < size < 2**50 else None
    python = requires_python[:200] if isinstance(requires_python, str) else ""
    path = stored_path(unquote(parts.path))
    return IndexEntry(address, path, valid, known_size, _time(uploaded), yanked, python)


def _time(value: object) -> datetime | None:
    if not value:
        return None
    try:
        if isinstance(value, int):  # conda: milliseconds, or seconds in old packages
            moment = datetime.fromtimestamp(value / 1000 if value > 10**11 else value, UTC)
        else:
            moment = datetime.fromisoformat(str(value))
    except (ValueError, OverflowError, OSError):
        return None
    if not 1990 <= moment.year < 3000:
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
