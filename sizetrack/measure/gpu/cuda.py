"""CUDA fatbins. NVIDIA does not document them; docs/formats.md has the layout."""

from struct import Struct

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.gpu.images import Container, Image
from sizetrack.model.bounds import MAX_IMAGE_BYTES
from sizetrack.text import clean

MAGIC = b"\x50\xed\x55\xba\x01\x00"

_CONTAINER = Struct("<6xHQ")
# kind, header size, payload size, compressed length, arch, name offset and length, flags, expanded
_ENTRY = Struct("<H2xIQI8xIIIQ8xQ")
_PREFIXES = {1: "compute", 2: "sm", 8: "lto"}
_LZ4, _ZSTD, _SUFFIX_A, _SUFFIX_F = 0x2000, 0x8000, 0x100000, 0x200000


def read_fatbin(blob: Blob, offset: int, end: int) -> Container:
    """Accepts a fatbin only if its entries chain exactly to its end."""
    header_size, size = blob.unpack(_CONTAINER, offset)
    position, stop = offset + header_size, offset + header_size + size
    if header_size < _CONTAINER.size or stop > end:
        raise MalformedError("a fatbin runs past its section")
    images, source = [], ""
    while position < stop:
        kind, header, padded, packed, number, name_at, name_size, flags, expanded = blob.unpack(
            _ENTRY, position
        )
        if header < _ENTRY.size or position + header + padded > stop or packed > padded:
            raise MalformedError("a fatbin's entries do not chain to its end")
        if expanded > MAX_IMAGE_BYTES:
            raise MalformedError(
                f"an image would expand to {expanded:,} bytes, over the limit of 1 GiB"
            )
        suffix = "a" if flags & _SUFFIX_A else "f" if flags & _SUFFIX_F else ""
        codec = "lz4" if flags & _LZ4 else "zstd" if flags & _ZSTD else "none"
        images.append(
            Image(
                arch=f"{_PREFIXES.get(kind, f'kind{kind}')}_{number}{suffix}",
                offset=position,
                size=header + padded,
                expanded=expanded or padded,
                payload=position + header,
                length=packed or padded,
                codec="other" if codec == "none" and packed else codec,
            )
        )
        if not source and name_size and name_at + name_size <= header:
            source = clean(blob.read(position + name_at, min(name_size, 1024)).strip(b"\0 "))
        position += header + padded
    return Container(offset, stop - offset, images, source)
