"""A zip that is still being downloaded. Its directory comes last, so members are found by their
own headers, and the directory must then agree.
"""

import os
import struct
import threading
import zipfile
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import IO, cast

from sizetrack.errors import UnreadableError
from sizetrack.measure.archives.tar import is_conda
from sizetrack.measure.archives.zip import ZipMember, checked_members, is_file, read_directory
from sizetrack.measure.blob import Blob, BlobReader, SharedFile
from sizetrack.measure.bounds import check_member
from sizetrack.measure.members import Collector
from sizetrack.text import clean

# flags, method, CRC, packed size, size, lengths of the name and of the extra fields
_HEADER = struct.Struct("<6xHH4xIIIHH")
_FIELD, _ZIP64_SIZES = struct.Struct("<HH"), struct.Struct("<QQ")
_SIZES_FOLLOW, _UTF8, _IN_ZIP64 = 8, 0x800, 0xFFFFFFFF
_LOOK_SECONDS = 0.01


class Arrival:
    """A file that another thread or process writes from its start. Reading waits for the bytes."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self.file, self.size = file, size
        self.is_over = threading.Event()
        self._shared = SharedFile(file)

    def __getitem__(self, span: slice) -> bytes:
        descriptor = self.file.fileno()
        while os.fstat(descriptor).st_size < span.stop and not self.is_over.wait(_LOOK_SECONDS):
            pass
        data = self._shared[span]
        if len(data) < span.stop - span.start or not os.fstat(descriptor).st_nlink:
            raise UnreadableError("its download broke off or began again")
        return data


def read_arriving(arrival: Arrival, collector: Collector, pool: Executor) -> None:
    """Raises `UnreadableError` for whatever must be read as a whole file instead."""
    blob, infos = Blob(arrival, arrival.size), []

    def members() -> Iterator[ZipMember]:
        total = 0
        for count, info in enumerate(_headers(blob), start=1):
            total += info.file_size
            check_member(info.orig_filename, count, total)
            if is_file(info):
                infos.append(info)
                path = collector.unique(clean(info.orig_filename))
                yield ZipMember(blob, info, path, lambda size: None)

    collector.take_all(members(), pool, lambda member: member.take(collector))
    listed = checked_members(read_directory(cast(IO[bytes], BlobReader(blob))))
    if not infos or is_conda(listed) or [*map(_identity, listed)] != [*map(_identity, infos)]:
        raise UnreadableError("its directory does not agree with its members")


def _headers(blob: Blob) -> Iterator[zipfile.ZipInfo]:
    offset = 0
    while blob.peek(offset, 4) == b"PK\x03\x04":
        flags, method, crc, packed, size, name_size, extra_size = blob.unpack(_HEADER, offset)
        rest = blob.read(offset + _HEADER.size, name_size + extra_size)
        if flags & _SIZES_FOLLOW:
            raise UnreadableError("its members do not say their sizes ahead")
        if _IN_ZIP64 in (packed, size):
            size, packed = _zip64_sizes(Blob.of(rest[name_size:]))
        info = zipfile.ZipInfo(
            rest[:name_size].decode("utf-8" if flags & _UTF8 else "cp437", "replace")
        )
        info.header_offset, info.flag_bits, info.compress_type = offset, flags, method
        info.CRC, info.compress_size, info.file_size = crc, packed, size
        yield info
        offset += _HEADER.size + len(rest) + packed


def _zip64_sizes(fields: Blob) -> tuple[int, ...]:
    offset = 0
    while (field := fields.unpack(_FIELD, offset))[0] != 1:
        offset += _FIELD.size + field[1]
    return fields.unpack(_ZIP64_SIZES, offset + _FIELD.size)


def _identity(info: zipfile.ZipInfo) -> tuple[object, ...]:
    sizes, is_encrypted = (info.compress_size, info.file_size), info.flag_bits & 1
    return info.orig_filename, info.header_offset, info.compress_type, is_encrypted, info.CRC, sizes
