"""A folder, such as a build tree or site-packages. Nothing is compressed, and links count 0."""

import hashlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from sizetrack.errors import UnreadableError
from sizetrack.measure.collector import Collector
from sizetrack.measure.inflate import Marks
from sizetrack.measure.members import Measuring
from sizetrack.model.bounds import check_member
from sizetrack.model.grouping import batches
from sizetrack.text import clean

_CHUNK_BYTES, _HASHED_BYTES = 2**20, 2**25  # in one read, and in one task


class FolderMember:
    stored = True

    def __init__(self, location: Path, path: str, size: int) -> None:
        self._location, self.path, self.size = location, path, size

    def cache_key(self, job: Measuring) -> None:
        return None

    def chunks(self) -> Iterator[bytes]:
        read = 0
        try:
            with self._location.open("rb") as file:
                while read <= self.size and (chunk := file.read(_CHUNK_BYTES)):
                    read += len(chunk)
                    yield chunk
        except OSError as error:
            raise UnreadableError(f"{self.path} cannot be read ({error.strerror})") from error
        if read != self.size:
            raise UnreadableError(f"{self.path} changed while it was being read")

    def finish(self, crc: int) -> Marks:
        return [0, self.size], [0, self.size]


def list_members(root: Path) -> list[FolderMember]:
    """Of several names for one file, the first counts."""

    def refuse(error: OSError) -> None:
        raise UnreadableError(f"{clean(error.filename)} cannot be listed ({error.strerror})")

    members, seen, total = [], set(), 0
    for folder, folders, names in os.walk(root, onerror=refuse):
        folders.sort()
        for name in sorted(names):
            location = Path(folder, name)
            status = location.lstat()
            identity = (status.st_dev, status.st_ino) if status.st_nlink > 1 else location
            if stat.S_ISREG(status.st_mode) and identity not in seen:
                seen.add(identity)
                total += status.st_size
                path = clean(location.relative_to(root).as_posix())
                check_member(path, len(seen), total)
                members.append(FolderMember(location, path, status.st_size))
    return members


def read_folder(members: list[FolderMember], collector: Collector) -> str:
    """Returns a SHA-256 of all names and contents."""
    for member in members:
        member.path = collector.unique(member.path)
    collector.take_all(members)
    digests = collector.pool.map(_digests, batches(members, lambda m: m.size, _HASHED_BYTES))
    collector.wait()
    return hashlib.sha256(b"".join(digests)).hexdigest()


def _digests(members: list[FolderMember]) -> bytes:
    digests = []
    for member in members:
        digests.append(hashlib.sha256(f"{member.path}\0{member.size}\0".encode()))
        for chunk in member.chunks():
            digests[-1].update(chunk)
    return b"".join(digest.digest() for digest in digests)
