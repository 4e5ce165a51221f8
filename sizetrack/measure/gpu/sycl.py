"""The device images that Intel's compilers put into a section, back to back."""

import re

import zstandard

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.gpu import spirv
from sizetrack.measure.gpu.images import Container, Image, is_device_elf, read_device_elf, whole
from sizetrack.measure.gpu.streams import Expanding, as_stored
from sizetrack.model.archs import SPIRV, UNKNOWN_TARGET
from sizetrack.model.bounds import MAX_OPENED_IMAGE_BYTES, TOO_EXPANSIVE, Allowance

FAT_MAGIC, COMPRESSED_MAGIC = b"!<arch>\n", b"\x28\xb5\x2f\xfd"

_MEMBER_BYTES = 60


def read_spirv(blob: Blob, offset: int, end: int) -> Container:
    return whole(SPIRV, offset, spirv.end_of(blob, offset, end) - offset)


def read_fat_binary(blob: Blob, offset: int, end: int) -> Container:
    """An `ar` archive with a member for each GPU, padding between them, and SPIR-V at the end."""
    position, images = offset + len(FAT_MAGIC), []
    while position + _MEMBER_BYTES <= end:
        header = blob.read(position, _MEMBER_BYTES)
        name, digits = header[:16].rstrip(b" /"), header[48:58].strip()
        if header[58:] != b"`\n" or not digits.isdigit():
            break
        start, size = position + _MEMBER_BYTES, int(digits)
        if start + size > end:
            raise MalformedError("a SYCL image runs past its section")
        if size and not name.startswith((b"pad_", b"/")) and name:
            images.append(Image(_arch_of(name), start, size, size, start, size))
        position = min(start + size + size % 2, end)
    if not images:
        raise MalformedError("a SYCL archive holds no image")
    return Container(offset, position - offset, images)


def read_compressed(blob: Blob, offset: int, end: int, allowance: Allowance) -> Container:
    """`--offload-compress` makes each image, or each archive of them, a zstd frame."""
    try:
        size = zstandard.frame_content_size(blob.peek(offset, 18))
    except zstandard.ZstdError as error:
        raise MalformedError("a compressed SYCL image is corrupt") from error
    if not (0 < size <= MAX_OPENED_IMAGE_BYTES and allowance.take(size)):
        raise MalformedError(TOO_EXPANSIVE)
    stream = Expanding(blob, offset, end, "zstd", size)
    data = stream[0:size]
    inner = Blob.of(data)
    if data.startswith(FAT_MAGIC):
        plain = read_fat_binary(inner, 0, size)
    elif is_device_elf(data):
        plain = read_device_elf(inner, 0, size)
    else:
        plain = whole(SPIRV if data.startswith(spirv.MAGIC) else UNKNOWN_TARGET, 0, size)
    images, stop = as_stored(plain.images, inner, stream)
    return Container(offset, stop - offset, images)


def _arch_of(member: bytes) -> str:
    """`64.12.60.7` and `64.bmg` name what `ocloc -device` was given."""
    if match := re.fullmatch(rb"(?:32|64)\.([0-9a-z._-]+)", member.lower()):
        return f"xe_{match[1].decode()}"
    return SPIRV if member == b"generic_ir" else UNKNOWN_TARGET
