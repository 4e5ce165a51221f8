"""A folder on the machine that measures."""

from datetime import UTC, datetime
from pathlib import Path

from ingest.intake.listing.entries import IndexEntry, Listing, Parsed, stored_path
from ingest.models import Source
from sizetrack.errors import FetchError
from sizetrack.text import clean


def list_folder(source: Source, variants: set[str]) -> Listing:
    root = Path(source.location)
    if not root.is_dir():
        raise FetchError(f"The folder {source.address} does not exist.")
    entries = []
    for path in root.rglob("*"):
        if path.is_file() and clean(str(path)) == str(path):
            status = path.stat()
            name = stored_path(path.relative_to(root.parent).as_posix())
            modified = datetime.fromtimestamp(max(status.st_mtime, 0), UTC)
            entries.append(IndexEntry(str(path), name, size=status.st_size, uploaded=modified))
    return Listing([Parsed(entries)])
