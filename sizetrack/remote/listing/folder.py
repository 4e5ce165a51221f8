"""A folder on the machine that measures."""

from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from urllib.request import url2pathname

import lxml.html

from sizetrack.errors import FetchError, SizetrackError
from sizetrack.remote.listing.entries import IndexEntry, Listing, Parsed, stored_path
from sizetrack.remote.net.addresses import redact
from sizetrack.text import clean


def local_path(text: str) -> Path:
    """From a path or a `file:` address."""
    return Path(
        url2pathname(urlsplit(text).path) if text.startswith("file:") else text
    ).expanduser()


def list_local_page(page: Path) -> list[IndexEntry]:
    """A package's page in a `file:` index. Like pip, it takes a missing page for no package."""
    if not (page.is_file() and (text := page.read_bytes().strip())):
        return []
    entries = []
    for link in lxml.html.fromstring(text).iter("a"):
        address = urljoin(page.resolve().as_uri(), link.get("href", ""))
        if not address.startswith("file:"):
            raise SizetrackError(f"pip's index at {page} links to another machine. Give --index.")
        if (path := local_path(address)).is_file():
            python, is_yanked = link.get("data-requires-python", ""), "data-yanked" in link.attrib
            size = path.stat().st_size
            entries.append(IndexEntry(str(path), path.name, {}, size, None, is_yanked, python))
    return entries


def folder_named(text: str) -> Path:
    if not local_path(text).is_dir():
        raise SizetrackError(f"{redact(text)} is neither an http(s) address nor a folder.")
    return local_path(text).resolve()


def list_folder(root: Path) -> Listing:
    if not root.is_dir():
        raise FetchError(f"The folder {clean(str(root))} does not exist.")
    entries = []
    for path in root.rglob("*"):
        if path.is_file():
            status = path.stat()
            name = stored_path(path.relative_to(root.parent).as_posix())
            modified = datetime.fromtimestamp(max(status.st_mtime, 0), UTC)
            if clean(str(path)) != str(path):  # it cannot be stored, so it counts as unnamed
                name += "?"
            entries.append(IndexEntry(str(path), name, size=status.st_size, uploaded=modified))
    return Listing([Parsed(entries)])
