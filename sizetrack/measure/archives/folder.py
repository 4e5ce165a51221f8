"""A folder, such as a build tree or site-packages. Nothing is compressed, and links count 0."""

import hashlib
import os
import stat
from collections.abc import Callable
from concurrent.futures import Executor
from pathlib import Path

from sizetrack.errors import UnreadableError
from sizetrack.measure.archives.inflate import Marks
from sizetrack.measure.bounds import check_member
from sizetrack.measure.members import Chunks, Collector, largest_first
from sizetrack.text import clean

_CHUNK_BYTES = 2**20


class FolderMember:
    stored = True

    def __init__(self, location: Path, path: str, size: int) -> None:
        self._location, self.path, self.size = location, path, size
        self.packed_size = size
        self.digest = hashlib.sha256()
        self.advance: Callable[[int], None] = lambda size: None

    def chunks(self) -> Chunks:
        read, self.digest = 0, hashlib.sha256(f"{self.path}\0{self.size}\0".encode())
        try:
            with self._location.open("rb") as file:
                while read <= self.size and (chunk := file.read(_CHUNK_BYTES)):
                    read += len(chunk)
                    self.digest.update(chunk)
                    self.advance(len(chunk))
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


def read_folder(members: list[FolderMember], collector: Collector, pool: Executor) -> str:
    """Returns a SHA-256 of all names and contents."""
    advance = collector.counter(sum(member.size for member in members))
    for member in members:
        member.path, member.advance = collector.unique(member.path), advance
    collector.take_all(largest_first(members), pool, collector.take)
    return hashlib.sha256(b"".join(member.digest.digest() for member in members)).hexdigest()
