"""Apple's Metal libraries. They hold AIR, which macOS compiles for the GPU that it finds."""

from collections.abc import Iterator
from struct import Struct

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.gpu.images import Container, Contents, whole
from sizetrack.model.archs import AIR
from sizetrack.model.bounds import MAX_KERNELS_IN_IMAGE

MAGIC = b"MTLB\x01"

_HEADER = Struct("<16xQQQ48x")  # the file's size; offset and size of its list of functions
_LENGTH, _TAG = Struct("<I"), Struct("<4sH")
_MOST_LIST_BYTES = 2**27


def read_metallib(blob: Blob, offset: int, end: int) -> Container:
    size, list_at, list_size = blob.unpack(_HEADER, offset)
    if not _HEADER.size <= list_at <= size - list_size or offset + size > end:
        raise MalformedError("a Metal library runs past its section")
    functions = blob.part(offset, size).peek(list_at, min(list_size + 4, _MOST_LIST_BYTES))
    kernels = list(_functions(Blob.of(functions)))
    if sum(length for _, length in kernels) > size:
        raise MalformedError("a Metal library's functions are larger than the library")
    return whole(AIR, offset, size, Contents(kernels))


def _functions(table: Blob) -> Iterator[tuple[bytes, int]]:
    """A count, and then each function as its length and its tags."""
    (count,), position = table.unpack(_LENGTH, 0), _LENGTH.size
    if count > MAX_KERNELS_IN_IMAGE:
        raise MalformedError("a Metal library lists more functions than the limit")
    for _ in range(count):
        (length,) = table.unpack(_LENGTH, position)
        entry, tags, at = table.read(position, length), {}, _LENGTH.size
        if length < _LENGTH.size:
            raise MalformedError("a Metal library's list of functions is damaged")
        while at + _TAG.size <= length:
            tag, size = _TAG.unpack_from(entry, at)
            at += _TAG.size + size
            tags[tag] = entry[at - size : at]
        yield tags.get(b"NAME", b"").rstrip(b"\0"), int.from_bytes(tags.get(b"MDSZ", b""), "little")
        position += length
