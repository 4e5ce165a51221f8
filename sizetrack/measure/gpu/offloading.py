"""The offload binaries of `.llvm.offloading`, which clang makes for OpenMP, CUDA and HIP."""

import re
from struct import Struct

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob, c_string
from sizetrack.measure.gpu.images import Container, Image, whole
from sizetrack.model.archs import AMD_TARGET, SPIRV, UNKNOWN_TARGET

MAGIC = b"\x10\xff\x10\xad"

_HEADER = Struct("<4xIQQ8x")  # version, size, offset of the entry
_ENTRY = Struct("<H6xQQQQ")  # kind of image, offset and count of strings, offset and size of image
_STRING = Struct("<QQ")
_MOST_STRINGS = 64
_CUDA_PREFIXES = {2: "lto", 5: "compute"}  # by kind of image: bitcode, PTX


def read_offload_binary(blob: Blob, offset: int, end: int) -> Container:
    version, size, entry_at = blob.unpack(_HEADER, offset)
    if size < _HEADER.size or offset + size > end:
        raise MalformedError("an offload binary runs past its section")
    if version != 1:
        return whole(UNKNOWN_TARGET, offset, size)
    binary = blob.part(offset, size)
    kind, strings_at, count, start, length = binary.unpack(_ENTRY, entry_at)
    table = binary.read(strings_at, min(count, _MOST_STRINGS) * _STRING.size)
    strings = {
        _text(binary, key): _text(binary, value) for key, value in _STRING.iter_unpack(table)
    }
    payload = binary.part(start, length).start - blob.start
    arch = _arch_of(strings.get("triple", ""), strings.get("arch", ""), kind)
    images = [Image(arch, offset, size, length, payload, length)] if arch else []
    return Container(offset, size, images)


def _arch_of(triple: str, arch: str, kind: int) -> str:
    """Empty where the device is the host's processor."""
    if match := re.match(r"sm_([0-9]{2,4}[af]?)$", arch):
        return f"{_CUDA_PREFIXES.get(kind, 'sm')}_{match[1]}"
    if match := re.match(AMD_TARGET, arch):
        return match[0]
    if triple.startswith("spir"):
        return SPIRV
    return UNKNOWN_TARGET if triple.startswith(("nvptx", "amdgcn")) else ""


def _text(binary: Blob, offset: int) -> str:
    return c_string(binary.peek(offset, 100), 0, 100).decode("latin-1")
