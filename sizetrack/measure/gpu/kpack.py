"""AMD's kpack archives: the code objects of many binaries, with a MessagePack table at the end."""

import re
from struct import Struct

import msgspec

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.gpu.images import Container, Image, whole
from sizetrack.model.archs import AMD_TARGET, UNKNOWN_TARGET
from sizetrack.model.report import Count

MAGIC = b"KPAK\x01\x00\x00\x00"

_HEADER, _SIZE = Struct("<8xQ"), Struct("<I")
_MOST_TABLE_BYTES, _MOST_OBJECTS = 2**26, 500_000


class _Object(msgspec.Struct):
    ordinal: Count
    original_size: Count


class _Place(msgspec.Struct):
    offset: Count
    size: Count


class _Table(msgspec.Struct):
    toc: dict[str, dict[str, _Object]]  # by binary and arch
    blobs: list[_Place] = []
    zstd_offset: Count | None = None


def read_kpack(blob: Blob, offset: int, end: int) -> Container:
    """One whose table is not as known is GPU code of unknown target."""
    try:
        images = _images(blob.part(offset, end - offset), offset)
    except (MalformedError, msgspec.DecodeError, RecursionError, UnicodeError):
        return whole(UNKNOWN_TARGET, offset, end - offset)
    return Container(offset, end - offset, images, loose=True)


def _images(archive: Blob, offset: int) -> list[Image]:
    (table_at,) = archive.unpack(_HEADER, 0)
    table = msgspec.msgpack.decode(archive.peek(table_at, _MOST_TABLE_BYTES), type=_Table)
    places, codec = table.blobs, "none"
    if table.zstd_offset is not None:
        places, codec = _frames(archive, table.zstd_offset), "zstd"
    objects = {e.ordinal: (arch, e) for archs in table.toc.values() for arch, e in archs.items()}
    if any(ordinal >= len(places) for ordinal in objects):
        raise MalformedError("a kpack lists an object that it does not hold")
    images, done = [], _HEADER.size
    for target, each in sorted(objects.values(), key=lambda row: places[row[1].ordinal].offset):
        place = places[each.ordinal]
        if place.offset < done or place.offset + place.size > table_at:
            raise MalformedError("the objects of a kpack overlap")
        done, at = place.offset + place.size, offset + place.offset
        arch = target if re.fullmatch(AMD_TARGET, target) else UNKNOWN_TARGET
        images.append(Image(arch, at, place.size, each.original_size, at, place.size, codec))
    return images


def _frames(archive: Blob, position: int) -> list[_Place]:
    (count,) = archive.unpack(_SIZE, position)
    places = []
    position += _SIZE.size
    for _ in range(min(count, _MOST_OBJECTS)):
        (size,) = archive.unpack(_SIZE, position)
        places.append(_Place(position + _SIZE.size, size))
        position += _SIZE.size + size
    return places
