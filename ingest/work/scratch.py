"""A folder on this machine's scratch disk for each build in hand."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from ingest.models import Build

_STALE_SECONDS = 86_400


def folder_for(build: Build) -> Path:
    """Takes over what an interrupted attempt left, so that its download resumes."""
    folder: Path = settings.SCRATCH / f"build-{build.pk}-{build.lease.split()[-1]}"
    for left in settings.SCRATCH.glob(f"build-{build.pk}-*"):
        with suppress(OSError):
            left.rename(folder)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def sweep() -> None:
    """Remove what killed processes left behind, unless a next attempt can use it."""
    for path in list(settings.SCRATCH.iterdir()):
        kind, _, rest = path.name.partition("-")
        number = rest.partition("-")[0]
        with suppress(OSError):
            if kind == "build" and number.isdigit() and path.is_dir():
                if not Build.objects.filter(pk=number, due_at__isnull=False).exists():
                    remove(path)
            elif ".upload" in path.name and time.time() - path.stat().st_mtime > _STALE_SECONDS:
                path.unlink()
