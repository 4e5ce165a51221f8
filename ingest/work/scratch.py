"""A folder on this machine's scratch disk for each build in hand. Nothing else there is touched."""

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from ingest.models import Build

_NAME = re.compile(r"build-([0-9]{1,18})-[0-9a-f]{16}\.sizetrack")


def folder_for(build: Build) -> Path:
    """Named for the claim, since a worker that lost its lease may still be writing."""
    return Path(settings.SCRATCH, f"build-{build.pk}-{build.lease.split()[-1]}.sizetrack")


def take_over(build: Build, folder: Path) -> None:
    """Begin with what an interrupted attempt left, so that its download resumes."""
    for pk, left in _folders():
        if pk == build.pk:
            with suppress(OSError):
                left.rename(folder)
    folder.mkdir(parents=True, exist_ok=True)


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def sweep() -> None:
    """Remove what killed processes left behind, unless a next attempt can use it."""
    for pk, folder in _folders():
        if not Build.objects.filter(pk=pk, due_at__isnull=False).exists():
            remove(folder)


def _folders() -> Iterator[tuple[int, Path]]:
    for path in list(settings.SCRATCH.glob("build-*")):
        if match := _NAME.fullmatch(path.name):
            yield int(match[1]), path
