"""Bounds-checked random access to a binary, in memory or on disk, from any thread.

Files are read, not mapped: a mapped 2 GB library would count against peak memory.
"""

import io
import os
import threading
import weakref
from collections.abc import Iterator
from struct import Struct
from typing import Any, Protocol

import msgspec

from sizetrack.errors import MalformedError, UnreadableError
from sizetrack.model.bounds import MAX_TABLE_BYTES

_FIRST_SEARCHED, _MOST_SEARCHED = 2**8, 2**22  # bytes in one read


class Sliceable(Protocol):
    def __getitem__(self, span: slice, /) -> bytes: ...


class SharedFile:
    """A file that threads read at their own offsets. Another process opens it again by its path."""

    def __init__(self, path: str | os.PathLike[str], identity: object = None) -> None:
        self.path = os.path.realpath(path)
        self._file = open(path, "rb", buffering=0)  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        status = os.fstat(self._file.fileno())
        self.size = self._file.seek(0, os.SEEK_END)
        self._identity = status.st_ino, self.size, status.st_mtime_ns
        if identity not in (None, self._identity):
            raise UnreadableError("it changed while it was being read")

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return SharedFile, (self.path, self._identity)

    def __getitem__(self, span: slice) -> bytes:
        if hasattr(os, "pread"):
            return os.pread(self._file.fileno(), span.stop - span.start, span.start)
        with self._lock:
            self._file.seek(span.start)
            return self._file.read(span.stop - span.start)


class Blob(msgspec.Struct, frozen=True):
    data: Sliceable
    size: int
    start: int = 0

    @classmethod
    def of(cls, data: bytes) -> "Blob":
        return cls(data, len(data))

    @classmethod
    def at(cls, path: str | os.PathLike[str]) -> "Blob":
        file = SharedFile(path)
        return cls(file, file.size)

    def chunks(self, size: int) -> Iterator[bytes]:
        return (self.peek(offset, size) for offset in range(0, self.size, size))

    def read(self, offset: int, size: int) -> bytes:
        self._check(offset, size)
        if size > MAX_TABLE_BYTES:
            raise MalformedError(f"a table of {size:,} bytes is over the limit of 1 GiB")
        return self.data[self.start + offset : self.start + offset + size]

    def peek(self, offset: int, size: int) -> bytes:
        """Like `read`, but cut short at the end."""
        return self.read(offset, min(size, self.size - offset)) if offset < self.size else b""

    def unpack(self, layout: Struct, offset: int) -> tuple[Any, ...]:
        return layout.unpack(self.read(offset, layout.size))

    def part(self, offset: int, size: int) -> "Blob":
        self._check(offset, size)
        return Blob(self.data, size, self.start + offset)

    def search(self, needles: tuple[bytes, ...], start: int, end: int) -> Iterator[int]:
        """The offsets, in order, at which any needle starts. It reads little past a near one."""
        overlap, step = max(map(len, needles)) - 1, _FIRST_SEARCHED
        while start < end:
            chunk = self.read(start, min(step + overlap, end - start))
            hits = []
            for needle in needles:
                hit = chunk.find(needle)
                while 0 <= hit < step:
                    hits.append(start + hit)
                    hit = chunk.find(needle, hit + 1)
            yield from sorted(hits)
            start, step = start + step, min(step * 2, _MOST_SEARCHED)

    def _check(self, offset: int, size: int) -> None:
        if offset < 0 or size < 0 or offset + size > self.size:
            raise MalformedError(f"{size:,} bytes at offset {offset:,} lie outside the file")


class BlobReader(io.RawIOBase):
    """For libraries that take a file."""

    def __init__(self, blob: Blob) -> None:
        self.blob = blob
        self.position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self.position, self.blob.size)[whence]
        if position < 0:
            raise OSError("before the start of the file")
        self.position = position
        return self.position

    def readinto(self, buffer: Any) -> int:
        data = self.blob.peek(self.position, len(buffer))
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)


def c_string(table: bytes, offset: int, most: int) -> bytes:
    end = table.find(b"\0", offset, offset + most)
    return table[offset : end if end >= 0 else offset + most]
