"""CUDA fatbins. NVIDIA does not document them; docs/formats.md has the layout."""

from collections.abc import Iterator
from struct import Struct
from typing import NamedTuple

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.gpu.images import Container, Image, Stream
from sizetrack.model.archs import UNKNOWN_TARGET
from sizetrack.model.bounds import MAX_IMAGE_BYTES
from sizetrack.model.report import CONCAT
from sizetrack.text import clean

MAGIC = b"\x50\xed\x55\xba\x01\x00"

_CONTAINER = Struct("<6xHQ")
_ENTRY = Struct("<H2xIQII4xIIIQ8xQ")
_PAIR = Struct("<II")
_PREFIXES = {1: "compute", 2: "sm", 8: "lto", 128: "tile"}
_CONCAT_KIND, _MOST_MEMBERS = 256, 64
_LZ4, _ZSTD, _SUFFIX_A, _SUFFIX_F = 0x2000, 0x8000, 0x100000, 0x200000


class _Entry(NamedTuple):
    kind: int
    header: int  # in a concatenated entry's table, the member's offset in the stream
    padded: int
    packed: int
    options_at: int
    number: int
    name_at: int
    name_size: int
    flags: int
    expanded: int

    @property
    def arch(self) -> str:
        suffix = "a" if self.flags & _SUFFIX_A else "f" if self.flags & _SUFFIX_F else ""
        prefix = _PREFIXES.get(self.kind)
        return f"{prefix}_{self.number}{suffix}" if prefix else UNKNOWN_TARGET

    @property
    def codec(self) -> str:
        known = "lz4" if self.flags & _LZ4 else "zstd" if self.flags & _ZSTD else ""
        return known or ("other" if self.packed else "none")


def read_fatbin(blob: Blob, offset: int, end: int) -> Container:
    """Accepts a fatbin only if its entries chain exactly to its end."""
    header_size, size = blob.unpack(_CONTAINER, offset)
    position, stop = offset + header_size, offset + header_size + size
    if header_size < _CONTAINER.size or stop > end:
        raise MalformedError("a fatbin runs past its section")
    images, source = [], ""
    while position < stop:
        entry = _Entry(*blob.unpack(_ENTRY, position))
        size = entry.header + entry.padded
        if entry.header < _ENTRY.size or position + size > stop or entry.packed > entry.padded:
            raise MalformedError("a fatbin's entries do not chain to its end")
        if entry.expanded > MAX_IMAGE_BYTES:
            raise MalformedError(
                f"an image would expand to {entry.expanded:,} bytes, over the limit of 1 GiB"
            )
        payload = position + entry.header, entry.packed or entry.padded
        expanded = entry.expanded or entry.padded
        whole = Image(entry.arch, position, size, expanded, *payload, entry.codec)
        images += _members_of(blob, whole) if entry.kind == _CONCAT_KIND else [whole]
        if not source and entry.name_size and entry.name_at + entry.name_size <= entry.header:
            name = blob.read(position + entry.name_at, min(entry.name_size, 1024))
            source = clean(name.strip(b"\0 "))
        position += size
    return Container(offset, stop - offset, images, source)


def _members_of(blob: Blob, whole: Image) -> list[Image]:
    """They share the entry's bytes by their expanded sizes. An odd entry stays whole."""
    try:
        members = list(_table_of(blob.part(whole.offset, whole.payload - whole.offset)))
    except MalformedError:
        return [whole]
    total = sum(member.padded for member in members)
    if not total or any(each.header + each.padded > whole.expanded for each in members):
        return [whole]
    images, done = [], 0
    for member in members:
        start = whole.size * done // total
        done += member.padded
        place = whole.offset + start, whole.size * done // total - start
        stream = Stream(whole.codec, whole.expanded, member.header)
        payload = whole.payload, whole.length
        images.append(Image(member.arch, *place, member.padded, *payload, CONCAT, stream=stream))
    return images


def _table_of(header: Blob) -> Iterator[_Entry]:
    count, _ = header.unpack(_PAIR, _ENTRY.size)
    if count > _MOST_MEMBERS:
        raise MalformedError("a concatenated entry has too many members")
    position = _ENTRY.size + _PAIR.size
    for _ in range(count):
        member = _Entry(*header.unpack(_ENTRY, position))
        yield member
        end = max(_ENTRY.size, member.name_at + member.name_size + 1 if member.name_size else 0)
        if member.options_at:
            at, size = header.unpack(_PAIR, position + member.options_at)
            end = max(end, at + size + 1)
        position += -(-end // 8) * 8
