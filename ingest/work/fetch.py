"""Bring a build's file to this machine."""

from collections.abc import Callable
from datetime import datetime
from email.utils import parsedate_to_datetime
from pathlib import Path

from django.core.files.storage import default_storage

from ingest.intake.listing.reaching import client_for
from ingest.models import Build, Source
from ingest.queues import drop_dead_connection
from sizetrack.errors import FetchError
from sizetrack.remote.net.download import check_room, download

# Beside the archive, its largest binaries lie unpacked while they are measured.
_ROOM_FACTOR = 3
_MIN_ROOM = 2**24
_CHUNK_BYTES = 2**22


def fetch(build: Build, folder: Path, progress: Callable[[float], None]) -> Path:
    size = build.published_bytes
    check_room(folder, max((size or 0) * _ROOM_FACTOR, _MIN_ROOM))
    if build.source.kind == Source.Kind.FOLDER:
        return Path(build.url)

    target = folder / "file"

    def report(done: int, total: int | None) -> None:
        progress(done / total if total else 0)

    if build.source.kind == Source.Kind.PUSH:
        try:
            with default_storage.open(build.url) as upload, target.open("wb") as copy:
                while chunk := upload.read(_CHUNK_BYTES):
                    copy.write(chunk)
                    report(copy.tell(), size)
        except OSError as error:
            raise FetchError(f"The uploaded file cannot be read: {error.strerror}.") from error
        return target
    with client_for(build.source) as client:
        remote = download(client, build.url, target, size, report)
    build.uploaded_at = build.uploaded_at or _time_of(remote.modified)
    if build.state != Build.State.MEASURED:
        drop_dead_connection()
        build.source.seen.filter(path=build.path).update(remote=vars(remote))
    return target


def _time_of(header: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo and 1990 <= moment.year < 3000 else None
