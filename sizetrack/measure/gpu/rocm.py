"""ROCm's clang offload bundles, plain and compressed."""

from struct import Struct

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.gpu.images import Container, Image, amd_arch
from sizetrack.measure.gpu.streams import Expanding, as_stored
from sizetrack.model.archs import SPIRV, UNKNOWN_TARGET
from sizetrack.model.bounds import TOO_EXPANSIVE, Allowance

MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
COMPRESSED_MAGIC = b"CCOB"

_COUNT = Struct("<24xQ")
_ENTRY = Struct("<QQQ")
_VERSION = Struct("<4xHH")
# Total size (from version 2) and expanded size, then a hash.
_COMPRESSED_HEADERS = {1: Struct("<8xI8x"), 2: Struct("<8xII8x"), 3: Struct("<8xQQ8x")}
_CODECS = {0: "zlib", 1: "zstd"}
_MAX_ENTRIES, _MAX_ID_BYTES = 1024, 1024


def read_bundle(blob: Blob, offset: int, end: int) -> Container:
    (count,) = blob.unpack(_COUNT, offset)
    if not 0 < count <= _MAX_ENTRIES:
        raise MalformedError(f"an offload bundle claims {count:,} entries")
    position = offset + _COUNT.size
    images = []
    for _ in range(count):
        start, size, id_size = blob.unpack(_ENTRY, position)
        if id_size > _MAX_ID_BYTES:
            raise MalformedError("an offload bundle has an impossible entry name")
        target = blob.read(position + _ENTRY.size, id_size)
        position += _ENTRY.size + id_size
        if size and not target.startswith(b"host-"):
            arch = amd_arch(target) or (SPIRV if b"spirv" in target else UNKNOWN_TARGET)
            images.append(Image(arch, offset + start, size, size, offset + start, size))
    images.sort(key=lambda image: image.offset)
    for image in images:
        if image.offset < position:
            raise MalformedError("the entries of an offload bundle overlap")
        position = image.offset + image.size
    if position > end:
        raise MalformedError("an offload bundle runs past its section")
    return Container(offset, position - offset, images)


def read_compressed_bundle(blob: Blob, offset: int, end: int, allowance: Allowance) -> Container:
    version, method = blob.unpack(_VERSION, offset)
    if version not in _COMPRESSED_HEADERS or method not in _CODECS:
        raise MalformedError(f"a compressed bundle has unknown version {version} or codec {method}")
    header = _COMPRESSED_HEADERS[version]
    expanded = blob.unpack(header, offset)[-1]
    if not allowance.take(expanded):
        raise MalformedError(TOO_EXPANSIVE)
    stream = Expanding(blob, offset + header.size, end, _CODECS[method], expanded)
    inner = Blob(stream, expanded)
    if inner.peek(0, len(MAGIC)) != MAGIC:
        raise MalformedError("a compressed bundle holds no bundle")
    images, stop = as_stored(read_bundle(inner, 0, expanded).images, inner, stream)
    return Container(offset, stop - offset, images)
