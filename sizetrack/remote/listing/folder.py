"""A folder on the machine that measures."""

from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from sizetrack.errors import FetchError, SizetrackError
from sizetrack.remote.listing.entries import IndexEntry, Listing, Parsed, stored_path
from sizetrack.remote.net.addresses import redact
from sizetrack.text import clean


def folder_named(text: str) -> Path:
    """From a path or a `file:` address."""
    path = url2pathname(urlsplit(text).path) if text.startswith("file:") else text
    if not Path(path).expanduser().is_dir():
        raise SizetrackError(f"{redact(text)} is neither an http(s) address nor a folder.")
    return Path(path).expanduser().resolve()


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
