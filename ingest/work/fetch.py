"""Bring a build's file to this machine."""

import shutil
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from pathlib import Path

from django.core.files.storage import default_storage

from ingest.models import Build, Source
from ingest.sources.pages import client_for
from sizetrack.errors import FetchError
from sizetrack.net.download import Remote, check_room, download

# Beside the archive, its largest binaries lie unpacked while they are measured.
_ROOM_FACTOR = 3
_MIN_ROOM = 2**24


def fetch(
    build: Build, folder: Path, progress: Callable[[float], None]
) -> tuple[Path, Remote | None]:
    size = build.published_bytes
    check_room(folder, max((size or 0) * _ROOM_FACTOR, _MIN_ROOM))
    target = folder / "file"
    if build.source.kind == Source.Kind.FOLDER:
        return Path(build.url), None
    if build.source.kind == Source.Kind.PUSH:
        try:
            with default_storage.open(build.url) as upload, target.open("wb") as copy:
                shutil.copyfileobj(upload, copy, 2**22)
        except OSError as error:
            raise FetchError(f"The uploaded file cannot be read: {error.strerror}.") from error
        return target, None
    with client_for(build.source) as client:
        remote = download(
            client,
            build.url,
            target,
            size,
            lambda done, total: progress(done / total if total else 0),
        )
    if build.uploaded_at is None:
        try:
            modified = parsedate_to_datetime(remote.modified)
        except (ValueError, OverflowError):
            return target, remote
        if modified.tzinfo and 1990 <= modified.year < 3000:
            build.uploaded_at = modified
    return target, remote
