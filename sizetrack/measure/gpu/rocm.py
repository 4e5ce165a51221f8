"""ROCm's clang offload bundles, plain and compressed."""

import zlib
from dataclasses import replace
from struct import Struct

import zstandard

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.bounds import MAX_IMAGE_BYTES, TOO_EXPANSIVE, Allowance
from sizetrack.measure.gpu.images import Container, Image, amd_arch
from sizetrack.measure.gpu.kernels import read_image

MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
COMPRESSED_MAGIC = b"CCOB"

_COUNT = Struct("<24xQ")
_ENTRY = Struct("<QQQ")
_VERSION = Struct("<4xHH")
# Total size (from version 2) and expanded size, then a hash.
_COMPRESSED_HEADERS = {1: Struct("<8xI8x"), 2: Struct("<8xII8x"), 3: Struct("<8xQQ8x")}
_CODECS = {0: "zlib", 1: "zstd"}
_MAX_ENTRIES, _MAX_ID_BYTES = 1024, 1024
_STEP = 1024  # of input at a time, so that one step cannot expand to much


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
            arch = amd_arch(target) or "gfx"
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
    """All archs share one stream, so its bytes are divided in proportion to expanded size."""
    version, method = blob.unpack(_VERSION, offset)
    if version not in _COMPRESSED_HEADERS or method not in _CODECS:
        raise MalformedError(f"a compressed bundle has unknown version {version} or codec {method}")
    header = _COMPRESSED_HEADERS[version]
    expanded = blob.unpack(header, offset)[-1]
    if expanded > MAX_IMAGE_BYTES:
        raise MalformedError(
            f"a bundle would expand to {expanded:,} bytes, over the limit of 1 GiB"
        )
    if not allowance.take(expanded):
        raise MalformedError(TOO_EXPANSIVE)
    start = offset + header.size
    inner, stop = _expand(blob, start, end, _CODECS[method], expanded)
    if inner.peek(0, len(MAGIC)) != MAGIC:
        raise MalformedError("a compressed bundle holds no bundle")
    plain = read_bundle(inner, 0, inner.size).images
    total = sum(image.size for image in plain)
    images, done = [], 0
    for image in plain:
        first = start + (stop - start) * done // total
        done += image.size
        size = start + (stop - start) * done // total - first
        contents = read_image(inner, image)
        images.append(
            replace(image, offset=first, size=size, codec=_CODECS[method], contents=contents)
        )
    return Container(offset, stop - offset, images)


def _expand(blob: Blob, start: int, end: int, codec: str, size: int) -> tuple[Blob, int]:
    """The expanded stream and where it ended; version 1 headers do not say."""
    decoder = (
        zlib.decompressobj() if codec == "zlib" else zstandard.ZstdDecompressor().decompressobj()
    )
    output = bytearray()
    position = start
    try:
        while not decoder.eof and position < end and len(output) <= size:
            chunk = blob.read(position, min(_STEP, end - position))
            position += len(chunk)
            output += decoder.decompress(chunk)
    except (zlib.error, zstandard.ZstdError) as error:
        raise MalformedError(f"a compressed bundle is corrupt: {error}") from error
    if not decoder.eof or len(output) != size:
        raise MalformedError("a compressed bundle does not expand to its stated size")
    return Blob.of(bytes(output)), position - len(decoder.unused_data)
