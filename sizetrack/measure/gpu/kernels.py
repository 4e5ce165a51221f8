"""Expand one image and list its kernels. This is the hot loop of measuring."""

import re
import threading
from dataclasses import dataclass
from struct import Struct

import lz4.block
import numpy as np
import zstandard

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob, c_string
from sizetrack.measure.bounds import MAX_SYMBOL_LENGTH
from sizetrack.measure.formats import elf_tables as tables
from sizetrack.measure.gpu.images import EM_AMDGPU, Image

# ABI version, e_machine, e_version, e_shoff, e_shnum, e_shstrndx
_HEADER = Struct("<8xB9xHI16xQ12xHH")
_PTX_ENTRY = re.compile(rb"\.entry\s+([\w$]+)")
_RELEASE = re.compile(rb"release ([0-9]{1,2}\.[0-9]{1,2})")
_SHT_NOTE = 7
_MAX_LZ4_RATIO = 255
_decoders = threading.local()


@dataclass(frozen=True)
class Contents:
    kernels: list[tuple[bytes, int]]  # name and expanded code size
    toolkit: str = ""


def read_image(blob: Blob, image: Image) -> Contents:
    if image.kernels is not None:
        return Contents(image.kernels)
    if image.codec == "other" or not image.arch.startswith(("sm_", "compute_", "gfx")):
        return Contents([])  # LTO IR is opaque
    data = expand(blob.read(image.payload, image.length), image)
    if image.arch.startswith("compute_"):
        return _read_ptx(data)
    if not data.startswith(b"\x7fELF\x02\x01") or len(data) < _HEADER.size:
        return Contents([])
    abi, machine, version, *table = _HEADER.unpack_from(data)
    if machine == EM_AMDGPU:
        return _read_code_object(data)
    kernels, note = _read_cubin(data, *table)
    # Up to CUDA 12, e_version is the toolkit's version; later cubins have a note instead.
    in_header = abi < 8 and 50 <= version < 200
    return Contents(kernels, f"{version // 10}.{version % 10}" if in_header else _release(note))


def expand(data: bytes, image: Image) -> bytes:
    try:
        if image.codec == "lz4":
            room = min(image.expanded, len(data) * _MAX_LZ4_RATIO)
            return bytes(lz4.block.decompress(data, uncompressed_size=room))
        if image.codec == "zstd":
            if zstandard.frame_content_size(data) > image.expanded:
                raise MalformedError("an image is larger than its header says")
            if not hasattr(_decoders, "zstd"):
                _decoders.zstd = zstandard.ZstdDecompressor()
            return bytes(_decoders.zstd.decompress(data, max_output_size=image.expanded))
    except (lz4.block.LZ4BlockError, zstandard.ZstdError) as error:
        raise MalformedError(f"its {image.codec} data is corrupt") from error
    return data


def _read_cubin(
    data: bytes, table_at: int, count: int, names_index: int
) -> tuple[list[tuple[bytes, int]], bytes]:
    """A cubin has one `.text.<name>` section a kernel. Also returns its notes."""
    room = (len(data) - table_at) // tables.SECTION_64LE.itemsize
    if room < max(count, 1):
        raise MalformedError("a cubin's section table lies outside it")
    sections = np.frombuffer(data, tables.SECTION_64LE, room, table_at)
    sections = sections[: count or int(sections["size"][0])]
    if names_index == tables.SHN_XINDEX and len(sections):
        names_index = int(sections["link"][0])
    if names_index >= len(sections):
        raise MalformedError("a cubin has no section names")
    names_at = int(sections["offset"][names_index])
    kinds = sections["type"]
    code = sections[(sections["flags"] & tables.SHF_EXECINSTR > 0) & (kinds == tables.SHT_PROGBITS)]
    first = min(names_at, len(data)) + len(".text.")
    kernels = [
        (c_string(data, first + name, MAX_SYMBOL_LENGTH), size)
        for name, size in zip(code["name"].tolist(), code["size"].tolist(), strict=True)
    ]
    if sum(size for _, size in kernels) > len(data):
        raise MalformedError("a cubin's kernels are larger than the cubin")
    notes = sections["offset"][kinds == _SHT_NOTE][:2].tolist()
    return kernels, b"".join(data[at : at + 256] for at in notes)


def _read_ptx(data: bytes) -> Contents:
    """A kernel's text runs to the next kernel."""
    entries = list(_PTX_ENTRY.finditer(data))
    ends = [*(entry.start() for entry in entries[1:]), len(data)]
    kernels = [
        (entry[1][:MAX_SYMBOL_LENGTH], end - entry.start())
        for entry, end in zip(entries, ends, strict=False)
    ]
    return Contents(kernels, _release(data[:512]))


def _read_code_object(data: bytes) -> Contents:
    elf = tables.Elf(Blob.of(data))
    index = elf.find(tables.SHT_SYMTAB) or elf.find(tables.SHT_DYNSYM)
    if not index:
        return Contents([])
    rows, strings = elf.symbols(index)
    rows = rows[(rows["info"] & 0xF == tables.STT_FUNC) & (rows["size"] <= len(data))]
    return Contents(
        [
            (c_string(strings, name, MAX_SYMBOL_LENGTH), size)
            for name, size in zip(rows["name"].tolist(), rows["size"].tolist(), strict=True)
        ]
    )


def _release(text: bytes) -> str:
    match = _RELEASE.search(text)
    return match[1].decode() if match else ""
