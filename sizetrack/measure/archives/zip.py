"""Wheels and other zips."""

import struct
import zipfile
from collections.abc import Iterator
from itertools import pairwise
from typing import IO

from msgspec import Struct, convert

from sizetrack.errors import UnreadableError
from sizetrack.measure.blob import Blob
from sizetrack.measure.collector import Collector
from sizetrack.measure.digests import sha256_of
from sizetrack.measure.inflate import READ_BYTES, InflateError, Marks, inflate
from sizetrack.measure.members import Measuring
from sizetrack.model.bounds import check_member
from sizetrack.model.bundled import bundle_of
from sizetrack.text import clean

_LOCAL_HEADER = struct.Struct("<4s22xHH")
_WORTH_KEEPING, _HUGE = 2**20, 2**26  # packed bytes


class _Entry(Struct, frozen=True):
    """What is needed of a `ZipInfo`, which is slow to send to another process."""

    filename: str
    flag_bits: int
    compress_type: int
    header_offset: int
    compress_size: int
    CRC: int


class ZipMember(Struct):
    path: str
    size: int
    stored: bool
    _blob: Blob
    _info: _Entry
    _marks: Marks

    @classmethod
    def of(cls, blob: Blob, info: zipfile.ZipInfo, path: str) -> "ZipMember":
        entry = convert(info, _Entry, from_attributes=True)
        stored = info.compress_type == zipfile.ZIP_STORED
        return cls(path, info.file_size, stored, blob, entry, ([0], [0]))

    def cache_key(self, job: Measuring) -> tuple[object, ...] | None:
        """A project's own huge library is new each night, and hashing it would only cost time."""
        info, packed = self._info, self._info.compress_size
        if packed < _WORTH_KEEPING:
            return None
        if packed > _HUGE and not bundle_of(self.path, "", job.signatures).library:
            return None
        member = self.path, info.CRC, self.size, info.compress_type
        content = sha256_of(member_data(self._blob, info))
        return "binary", job.signatures.analyser, job.trial_share(packed), *member, content

    def chunks(self) -> Iterator[bytes]:
        data, produced = member_data(self._blob, self._info), 0
        chunks = data.chunks(READ_BYTES)
        if not self.stored:
            chunks = inflate(chunks, data.size, self.size, self._marks)
        try:
            for chunk in chunks:
                produced += len(chunk)
                if produced > self.size:
                    raise UnreadableError(f"{self.path} is larger than the archive says")
                yield chunk
        except InflateError as error:
            raise UnreadableError(f"{self.path} is corrupt ({error})") from error
        if produced != self.size:
            raise UnreadableError(f"{self.path} is smaller than the archive says")

    def finish(self, crc: int) -> Marks:
        if crc != self._info.CRC:
            raise UnreadableError(f"{self.path} is corrupt (its checksum is wrong)")
        installed, download = self._marks
        while len(installed) > 1 and installed[-1] == self.size:
            del installed[-1], download[-1]
        return [*installed, self.size], [*download, self._info.compress_size]


def member_data(blob: Blob, info: zipfile.ZipInfo | _Entry) -> Blob:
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


def read_zip(blob: Blob, infos: list[zipfile.ZipInfo], collector: Collector) -> None:
    collector.take_all(
        ZipMember.of(blob, i, collector.unique(clean(i.orig_filename))) for i in infos
    )
