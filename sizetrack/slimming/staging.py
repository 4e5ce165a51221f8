"""Write each file beside its place, and rename it there once it is whole and checked."""

import filecmp
import os
import re
import secrets
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sizetrack.errors import SizetrackError

_UNFINISHED = re.compile(r"\.sizetrack-([0-9]+)-[0-9a-f]{8}\.tmp")


class Staging:
    """What is not put in place is deleted at the end."""

    def __init__(self) -> None:
        self._paths: list[Path] = []

    def __enter__(self) -> "Staging":
        return self

    def __exit__(self, *_: object) -> None:
        for path in self._paths:
            path.unlink(missing_ok=True)

    def new(self, folder: Path) -> Path:
        self._paths.append(folder / f".sizetrack-{os.getpid()}-{secrets.token_hex(4)}.tmp")
        return self._paths[-1]

    def write(self, folder: Path, chunks: Iterable[bytes]) -> Path:
        with (path := self.new(folder)).open("xb") as file:
            for chunk in chunks:
                file.write(chunk)
        return path


def put_in_place(staged: Path, target: Path, like: Path | None = None) -> None:
    """A rename never writes through a hard link. It gets the rights of the file `like`."""
    if like:
        status = like.stat()
        with suppress(PermissionError):
            os.chown(staged, status.st_uid, status.st_gid)
        staged.chmod(stat.S_IMODE(status.st_mode))
    with staged.open("rb") as file:
        os.fsync(file.fileno())
    staged.replace(target)


def refuse_to_replace(staged: Path, target: Path) -> None:
    if os.path.lexists(target) and not (target.is_file() and filecmp.cmp(staged, target, False)):
        raise SizetrackError(
            f"{target} exists, and differs. Remove it, or choose another --output."
        )


def is_unfinished(name: str) -> bool:
    return _UNFINISHED.fullmatch(name) is not None


def sweep(paths: Iterable[Path]) -> None:
    """Delete those of the files that a killed run left."""
    for path in paths:
        if match := _UNFINISHED.fullmatch(path.name):
            try:
                os.kill(int(match[1]), 0)  # signal 0 only asks whether it exists
            except (ProcessLookupError, OverflowError):
                path.unlink(missing_ok=True)
            except PermissionError:
                continue
