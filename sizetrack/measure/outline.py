"""Read a zip's outline, without inflating more than a few small members."""

import os
import re
import zipfile
from bisect import bisect_right
from copy import copy
from typing import IO

from isal import isal_zlib

from sizetrack.errors import MalformedError, UnreadableError
from sizetrack.measure.archives.tar import is_conda
from sizetrack.measure.archives.zip import ZipMember, checked_members, read_directory
from sizetrack.measure.blob import Blob
from sizetrack.measure.build_facts import (
    MAX_METADATA_BYTES,
    is_wanted,
    read_build_facts,
    read_metadata,
)
from sizetrack.model.digests import by_checksum, checksum_digest
from sizetrack.model.outline import Outline
from sizetrack.model.report import File
from sizetrack.text import clean

_METADATA = re.compile(r"[^/]+\.dist-info/METADATA")
_MOST_TEXTS = 4  # each costs a request
_HEADER_BYTES = 2**17  # the most that a member's name and extra fields can take


def read_outline(file: IO[bytes], filename: str) -> Outline:
    try:
        return _read(file, clean(filename))
    except (UnreadableError, MalformedError) as error:
        raise UnreadableError(f"Cannot read {clean(filename)}: {error}.") from error


def _read(file: IO[bytes], filename: str) -> Outline:
    size = file.seek(0, os.SEEK_END)
    infos = checked_members(read_directory(file))
    if is_conda(infos):
        raise UnreadableError("a conda package has no directory of its files")
    if any(not 0 <= info.header_offset <= size - info.compress_size for info in infos):
        raise UnreadableError("its directory lists a member that lies outside it")
    starts = [*sorted(info.header_offset for info in infos), size]
    texts = {
        info.filename: _content(file, info, starts[bisect_right(starts, info.header_offset)])
        for info in _texts_among(infos)
    }
    metadata = next((text for path, text in texts.items() if _METADATA.fullmatch(path)), b"")
    fields = read_metadata(metadata.decode(errors="replace"))
    files = [
        File(
            clean(info.orig_filename),
            info.file_size,
            info.compress_size,
            checksum_digest(info.CRC, info.file_size),
            info.compress_type == zipfile.ZIP_STORED,
        )
        for info in infos
    ]
    return Outline(
        filename=filename,
        download_bytes=size,
        installed_bytes=sum(each.bytes for each in files),
        files=[by_checksum(each) for each in files],
        facts=read_build_facts(texts),
        requirements=[clean(" ".join(line.split())) for line in fields.get("requires_dist", [])],
        requires_python=clean(fields.get("requires_python", "").strip()),
        extras=[clean(extra.strip()) for extra in fields.get("provides_extra", [])],
    )


def _texts_among(infos: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    metadata = [info for info in infos if _METADATA.fullmatch(info.filename)][:1]
    if metadata and max(metadata[0].file_size, metadata[0].compress_size) > MAX_METADATA_BYTES:
        raise UnreadableError("its metadata is over the limit of 16 MiB")
    wanted = (i for i in infos if is_wanted(i.filename, i.file_size) and i not in metadata)
    others = [i for i in wanted if not i.filename.endswith("/WHEEL")]  # only advice reads that
    return [*metadata, *sorted(others, key=lambda info: info.filename)][:_MOST_TEXTS]


def _content(file: IO[bytes], info: zipfile.ZipInfo, next_start: int) -> bytes:
    """In one read."""
    file.seek(info.header_offset)
    data = file.read(min(next_start - info.header_offset, info.compress_size + _HEADER_BYTES))
    moved = copy(info)
    moved.header_offset = 0
    member = ZipMember.of(Blob.of(data), moved, clean(info.filename))
    content = b"".join(member.chunks())
    member.finish(isal_zlib.crc32(content))
    return content
