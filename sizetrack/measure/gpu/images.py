"""Images (one unit compiled for one arch) and the containers that hold them."""

import re
from dataclasses import dataclass, replace
from struct import Struct
from typing import Any

import msgspec

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob, c_string
from sizetrack.model.archs import AMD_TARGET, UNKNOWN_TARGET
from sizetrack.model.bounds import MAX_SYMBOL_LENGTH

EM_CUDA, EM_INTELGT, EM_AMDGPU = 190, 205, 224

# e_ident's OS ABI and ABI version, e_machine, e_phoff, e_shoff, e_flags, table sizes and counts
_ELF_HEADER = Struct("<7xBB9xH12xQQI2xHHHH2x")
_SECTION = Struct("<4xI16xQQ24x")  # type, offset, size
# Section types that take room; shared memory does not. The last are Intel's.
_IN_FILE = (1, 2, 3, 4, 7, 9, 0x70000000, *range(0xFF000009, 0xFF000015))
_NOTE = 7
_AMD_TARGET = re.compile(rf"amdgcn-amd-amdhsa-+({AMD_TARGET})".encode())
# By the low byte of e_flags, for code objects written in assembly, which name no target.
_AMD_MACHINES = {
    0x2C: "gfx900",
    0x2F: "gfx906",
    0x30: "gfx908",
    0x3F: "gfx90a",
    0x40: "gfx940",
    0x4B: "gfx941",
    0x4C: "gfx942",
    0x4F: "gfx950",
    0x36: "gfx1030",
    0x41: "gfx1100",
    0x51: "gfx9-generic",
    0x52: "gfx10-1-generic",
    0x53: "gfx10-3-generic",
    0x54: "gfx11-generic",
    0x59: "gfx12-generic",
    0x5F: "gfx9-4-generic",
}

Kernels = list[tuple[bytes, int]]  # name and expanded code size


@dataclass(frozen=True)
class Contents:
    kernels: Kernels
    toolkit: str = ""
    debug: int = 0  # expanded bytes that `-lineinfo` or `-G` added
    is_empty: bool = False  # each of its kernels returns or traps at once


class Stream(msgspec.Struct, frozen=True):
    """Several images that are compressed as one."""

    codec: str
    expanded: int
    start: int  # of this image


class Image(msgspec.Struct, frozen=True):
    arch: str
    offset: int
    size: int  # as stored, with its header
    expanded: int
    payload: int  # the offset and length of what the codec reads
    length: int
    codec: str = "none"
    contents: Contents | None = None  # known already, from a compressed stream or a directory
    stream: Stream | None = None  # then the payload is the whole stream's

    @property
    def to_expand(self) -> int:
        return self.stream.expanded if self.stream else self.expanded


@dataclass(frozen=True)
class Container:
    """A fatbin, an offload bundle or a bare cubin."""

    offset: int
    size: int
    images: list[Image]
    source: str = ""
    loose: bool = False  # a bare image

    @property
    def end(self) -> int:
        return self.offset + self.size


def named(starts: list[int], sizes: list[int], strings: bytes, room: int) -> Kernels:
    """Names may overlap in their table, but their copies must fit into `room` bytes."""
    kernels = []
    for start, size in zip(starts, sizes, strict=True):
        name = c_string(strings, start, MAX_SYMBOL_LENGTH)
        room -= len(name)
        if room < 0:
            raise MalformedError("the names of an image's kernels overlap")
        kernels.append((name, size))
    return kernels


def is_device_elf(head: bytes) -> bool:
    return (
        head.startswith(b"\x7fELF\x02\x01")
        and len(head) >= _ELF_HEADER.size
        and _ELF_HEADER.unpack_from(head)[2] in (EM_CUDA, EM_INTELGT, EM_AMDGPU)
    )


def amd_arch(text: bytes) -> str | None:
    """`hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-` targets `gfx90a:xnack-`."""
    match = _AMD_TARGET.search(text)
    return match[1].decode() if match else None


def read_device_elf(blob: Blob, offset: int, end: int) -> Container:
    """A cubin, or AMD's or Intel's like, outside any container. It ends with its last part."""
    if not is_device_elf(blob.peek(offset, _ELF_HEADER.size)):
        raise MalformedError("not a GPU image")
    _, abi, machine, phoff, shoff, flags, phsize, phnum, shsize, shnum = blob.unpack(
        _ELF_HEADER, offset
    )
    size = max(phoff + phsize * phnum, shoff + shsize * shnum)
    if size < _ELF_HEADER.size or offset + size > end or shsize != 64:
        raise MalformedError("a GPU image runs past its section")
    sections = list(_SECTION.iter_unpack(blob.read(offset + shoff, shsize * shnum)))
    size = max([size, *(at + length for kind, at, length in sections if kind in _IN_FILE)])
    if offset + size > end:
        raise MalformedError("a GPU image runs past its section")
    if machine == EM_AMDGPU:
        arch = amd_arch(blob.peek(offset, min(size, 2**24))) or _AMD_MACHINES.get(
            flags & 0xFF, UNKNOWN_TARGET
        )
    elif machine == EM_INTELGT:
        arch = _intel_arch(_notes(blob, offset, sections))
    elif abi >= 8:  # CUDA 12.8 moved the arch to the second byte
        arch = f"sm_{flags >> 8 & 0xFF}"
        arch += _suffix_in(_notes(blob, offset, sections), arch)
    else:
        # Before sm_90, the bit that marks the `a` suffix meant something else.
        arch = f"sm_{flags & 0xFF}{'a' if flags & 0x800 and flags & 0xFF >= 90 else ''}"
    return replace(whole(arch, offset, size), loose=True)


def whole(arch: str, offset: int, size: int, contents: Contents | None = None) -> Container:
    """A container that is nothing but one image."""
    return Container(
        offset, size, [Image(arch, offset, size, size, offset, size, "none", contents)]
    )


def _notes(blob: Blob, offset: int, sections: list[Any]) -> bytes:
    notes = [(at, size) for kind, at, size in sections if kind == _NOTE][:4]
    return b"".join(blob.peek(offset + at, min(size, 4096)) for at, size in notes)


def _suffix_in(notes: bytes, arch: str) -> str:
    """The header no longer has the `a` or `f`, but a note has the options that ptxas was given."""
    match = re.search(rb"-arch[ =]%b([af])\b" % arch.encode(), notes)
    return match[1].decode() if match else ""


def _intel_arch(notes: bytes) -> str:
    """The note of type 6 packs the hardware's version, as `ocloc -device` takes it."""
    packed = notes.partition(b"\x06\0\0\0IntelGT\0")[2][:4]
    number = int.from_bytes(packed, "little")
    return f"xe_{number >> 22}.{number >> 14 & 0xFF}.{number & 0x3F}" if number else UNKNOWN_TARGET
