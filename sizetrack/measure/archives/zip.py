"""Wheels and other zips. Members are inflated in parallel, the largest first."""

import hashlib
import struct
import zipfile
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import suppress
from itertools import pairwise
from typing import IO, Any

from sizetrack import cache
from sizetrack.errors import UnreadableError
from sizetrack.measure.archives import inflater
from sizetrack.measure.archives.inflate import READ_BYTES, InflateError, Marks, inflate
from sizetrack.measure.blob import Blob, SharedFile
from sizetrack.measure.bounds import check_member
from sizetrack.measure.bundled import bundle_of
from sizetrack.measure.members import Chunks, Collector, largest_first
from sizetrack.measure.report import Binary
from sizetrack.text import clean

_LOCAL_HEADER = struct.Struct("<4s22xHH")
_WORTH_KEEPING, _HUGE = 2**20, 2**26  # packed bytes


class ZipMember:
    def __init__(
        self, blob: Blob, info: zipfile.ZipInfo, path: str, advance: Callable[[int], None]
    ) -> None:
        self.path = path
        self.size, self.packed_size = info.file_size, info.compress_size
        self.stored = info.compress_type == zipfile.ZIP_STORED
        self._blob = blob
        self.info = info
        self.advance = advance
        self._marks: Marks = ([0], [0])
        self._hash: Any = None

    def take(self, collector: Collector) -> None:
        """A binary with the same path and the same packed bytes, by SHA-256, is measured once."""
        if not (collector.reuse and self._may_recur(collector)):
            collector.take(self)
            return
        info, analyser = self.info, collector.signatures.analyser
        member = self.path, info.CRC, info.file_size, info.compress_type
        key = "binary", analyser, collector.trial_share(self.packed_size), *member
        self._hash = hashlib.sha256()
        if known := cache.load(key, tuple[bytes, Binary]):
            self._read_through()
            if self._hash.digest() == known[0]:
                collector.binaries.append(known[1])
                self.advance(self.size)
                return
        if binary := collector.take(self):
            cache.store(key, (self._hash.digest(), binary))

    def _may_recur(self, collector: Collector) -> bool:
        """A project's own huge library is new each night, and hashing it would only cost time."""
        if self.packed_size > _HUGE:
            return bool(bundle_of(self.path, "", collector.signatures).library)
        return self.packed_size >= _WORTH_KEEPING

    def chunks(self) -> Chunks:
        self._marks, produced = ([0], [0]), 0
        data = member_data(self._blob, self.info)
        for chunk in self._blocks(data) if self.stored else self._inflated(data):
            produced += len(chunk)
            if produced > self.size:
                raise UnreadableError(f"{self.path} is larger than the archive says")
            self.advance(len(chunk))
            yield chunk
        if produced != self.size:
            raise UnreadableError(f"{self.path} is smaller than the archive says")

    def finish(self, crc: int) -> Marks:
        if crc != self.info.CRC:
            raise UnreadableError(f"{self.path} is corrupt (its checksum is wrong)")
        installed, download = self._marks
        while len(installed) > 1 and installed[-1] == self.size:
            del installed[-1], download[-1]
        return [*installed, self.size], [*download, self.info.compress_size]

    def _blocks(self, data: Blob) -> Iterator[bytes]:
        self._hash = self._hash and hashlib.sha256()
        for at in range(0, data.size, READ_BYTES):
            block = data.peek(at, READ_BYTES)
            if self._hash:
                self._hash.update(block)
            yield block

    def _inflated(self, data: Blob) -> Iterator[bytes]:
        """Whatever stops an inflater is left to happen here, where it gets its message."""
        stream, given = (self.packed_size, self.size, self._marks), 0
        is_huge = inflater.is_worthwhile(self.packed_size, self._blob.size)
        if is_huge and isinstance(file := data.data, SharedFile):  # not one that is still arriving
            with suppress(OSError):
                for chunk in inflater.inflate_apart(file.fileno(), data.start, *stream):
                    given += len(chunk)
                    yield chunk
                if self._hash:
                    self._read_through()
                return
        try:
            for chunk in inflate(self._blocks(data), *stream):
                yield chunk[given:]  # less what an inflater gave before it stopped
                given = max(given - len(chunk), 0)
        except InflateError as error:
            raise UnreadableError(f"{self.path} is corrupt ({error})") from error

    def _read_through(self) -> None:
        deque(self._blocks(member_data(self._blob, self.info)), maxlen=0)


def member_data(blob: Blob, info: zipfile.ZipInfo) -> Blob:
    """A member's bytes as they lie in the archive."""
    name = clean(info.filename)
    if info.flag_bits & 1:
        raise UnreadableError(f"{name} is encrypted")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        method = zipfile.compressor_names.get(info.compress_type, info.compress_type)  # type: ignore[attr-defined]
        raise UnreadableError(f"{name} is packed with {method}, and only deflate is supported")
    magic, name_size, extra_size = blob.unpack(_LOCAL_HEADER, info.header_offset)
    if magic != b"PK\x03\x04":
        raise UnreadableError(f"the header of {name} is corrupt")
    start = info.header_offset + _LOCAL_HEADER.size + name_size + extra_size
    return blob.part(start, info.compress_size)


def read_directory(file: IO[bytes]) -> list[zipfile.ZipInfo]:
    try:
        return zipfile.ZipFile(file).infolist()
    except (
        zipfile.BadZipFile,
        NotImplementedError,
        ValueError,
        OverflowError,
        struct.error,
    ) as error:
        raise UnreadableError(
            "the zip is truncated or corrupt (its directory cannot be read)"
        ) from error


def is_file(info: zipfile.ZipInfo) -> bool:
    return not info.orig_filename.endswith("/") or info.file_size > 0


def checked_members(infos: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    """Without folders."""
    infos = [info for info in infos if is_file(info)]
    total = 0
    for count, info in enumerate(infos, start=1):
        total += info.file_size
        check_member(info.orig_filename, count, total)
    # Members that share bytes are how a small zip claims to be huge.
    for first, second in pairwise(sorted(infos, key=lambda info: info.header_offset)):
        if first.header_offset + _LOCAL_HEADER.size + first.compress_size > second.header_offset:
            raise UnreadableError(f"its member {clean(second.filename)} overlaps another")
    return infos


def read_zip(
    blob: Blob,
    infos: list[zipfile.ZipInfo],
    collector: Collector,
    pool: Executor,
    take: Callable[[ZipMember], None],
) -> None:
    infos = checked_members(infos)
    advance = collector.counter(sum(info.file_size for info in infos))
    members = [ZipMember(blob, i, collector.unique(clean(i.orig_filename)), advance) for i in infos]
    collector.take_all(largest_first(members), pool, take)
