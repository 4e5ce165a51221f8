"""Expand one image and list its kernels. This is the hot loop of measuring."""

import re
import threading
from itertools import islice
from struct import Struct

import cramjam
import numpy as np
import zstandard
from msgspec.structs import replace

from sizetrack.errors import MalformedError
from sizetrack.measure import elf_tables as tables
from sizetrack.measure.blob import Blob
from sizetrack.measure.gpu import spirv
from sizetrack.measure.gpu.cubin_head import read_head
from sizetrack.measure.gpu.images import EM_AMDGPU, Contents, Image, Kernels, named
from sizetrack.model.archs import SPIRV
from sizetrack.model.bounds import MAX_KERNELS_IN_IMAGE, MAX_SYMBOL_LENGTH

Data = bytes | memoryview

# ABI version, e_machine, e_version, e_shoff, e_shnum, e_shstrndx
_HEADER = Struct("<8xB9xHI16xQ12xHH")
_PTX_ENTRY = re.compile(rb"\.entry\s+([\w$]+)")
# From sm_70 on, an instruction is 16 bytes. After one that sets up the stack: EXIT, or a trap.
_EMPTY_KERNEL, _MOST_EMPTY_BYTES = re.compile(rb"(?s)(?:.{16})?[\x4d\x5c]\x79"), 384
# Its parameters, then only directives, comments and labels before the first instruction.
_EMPTY_PTX = re.compile(rb"[^{]*+\{(?:\s++|[./$][^\n]*+)*+(?:ret|exit|trap);")
_RELEASE = re.compile(rb"release ([0-9]{1,2}\.[0-9]{1,2})")
_PTX_LINE_NUMBER = re.compile(rb"\t\.loc\t[^\n]*\n?")
_PTX_FILE_TABLE = b"\t.file\t"
# `.debug_frame` is there without any flag.
_DEBUG_SECTION = re.compile(rb"(\.nv\.merc)?(\.rela?)?\.(nv_)?debug_(?!frame)")
_SHT_RELA, _SHT_NOTE, _SHT_REL = 4, 7, 9
_MOST_UNMAPPED_SECTIONS = 4096
_MOST_LINE_NUMBERS = 4_000_000
_LEAST_KERNEL_BYTES = 96  # on average; an empty kernel takes about as much
_MAX_LZ4_RATIO = 255
_WRAPPING_BYTES = 4096
_WORTH_A_HEAD = 2**19
_decoders = threading.local()


def read_image(blob: Blob, image: Image) -> Contents:
    if image.contents is not None:
        return image.contents
    is_readable = image.arch.startswith(("sm_", "compute_", "gfx", "xe_", SPIRV))
    if (image.stream or image).codec == "other" or not is_readable:
        return Contents([])  # LTO IR and Tile IR are opaque
    packed = blob.read(image.payload, image.length)
    is_large_cubin = image.arch.startswith("sm_") and image.expanded >= _WORTH_A_HEAD
    if (
        is_large_cubin
        and image.codec == "zstd"
        and (head := read_head(_zstd(), packed, image.expanded))
        and any(size > _MOST_EMPTY_BYTES for _, size in head[0])
    ):
        return Contents(head[0], _toolkit(head[1], head[1]))
    data = _expanded(packed, image)
    if image.arch.startswith("compute_"):
        return _read_ptx(bytes(data))
    if image.arch == SPIRV:  # in an archive of images, it is wrapped in an ELF file
        start = bytes(data[:_WRAPPING_BYTES]).find(spirv.MAGIC)
        return Contents(spirv.kernels_in(bytes(data[start:])) if start >= 0 else [])
    if data[:6] != b"\x7fELF\x02\x01" or len(data) < _HEADER.size:
        return Contents([])
    _, machine, _, *table = _HEADER.unpack_from(data)
    if machine == EM_AMDGPU:
        debug = _debug_bytes(data, *_section_table(data, *table)) if table[0] else 0
        return Contents(_read_code_object(bytes(data)), debug=debug)
    sections, names = _section_table(data, *table)
    kernels, notes = _read_cubin(data, sections, names)
    is_empty = bool(kernels) and _are_all_empty(data, sections)
    return Contents(kernels, _toolkit(data, notes), _debug_bytes(data, sections, names), is_empty)


def expand(data: bytes, image: Image) -> bytes:
    return bytes(_expanded(data, image))


def _expanded(data: bytes, image: Image) -> Data:
    if stream := image.stream:
        whole = replace(image, codec=stream.codec, expanded=stream.expanded, stream=None)
        return memoryview(_expanded(data, whole))[stream.start : stream.start + image.expanded]
    try:
        if image.codec == "lz4":  # into an array: `lz4` would copy it, holding the interpreter lock
            output = np.empty(min(image.expanded, len(data) * _MAX_LZ4_RATIO), np.uint8).data
            return output[: cramjam.lz4.decompress_block_into(data, output, len(output))]
        if image.codec == "zstd":
            if zstandard.frame_content_size(data) > image.expanded:
                raise MalformedError("an image is larger than its header says")
            return _zstd().decompress(data, max_output_size=image.expanded)
    except (cramjam.DecompressionError, zstandard.ZstdError) as error:
        raise MalformedError(f"its {image.codec} data is corrupt") from error
    return data


def _zstd() -> zstandard.ZstdDecompressor:
    if not hasattr(_decoders, "zstd"):
        _decoders.zstd = zstandard.ZstdDecompressor()
    decoder: zstandard.ZstdDecompressor = _decoders.zstd
    return decoder


def _toolkit(header: Data, notes: bytes) -> str:
    """Up to CUDA 12, e_version is the toolkit's version; later cubins have a note instead."""
    abi, _, version, *_ = _HEADER.unpack_from(header)
    return f"{version // 10}.{version % 10}" if abi < 8 and 50 <= version < 200 else _release(notes)


def _section_table(
    data: Data, table_at: int, count: int, names_index: int
) -> tuple[tables.Table, bytes]:
    """The sections, and their names."""
    room = (len(data) - table_at) // tables.SECTION_64LE.itemsize
    if room < max(count, 1):
        raise MalformedError("a cubin's section table lies outside it")
    sections = np.frombuffer(data, tables.SECTION_64LE, room, table_at)
    sections = sections[: count or int(sections["size"][0])]
    if names_index == tables.SHN_XINDEX and len(sections):
        names_index = int(sections["link"][0])
    if names_index >= len(sections):
        raise MalformedError("a cubin has no section names")
    start, size = (int(sections[column][names_index]) for column in ("offset", "size"))
    return sections, bytes(data[start : start + size])


def _read_cubin(data: Data, sections: tables.Table, names: bytes) -> tuple[Kernels, bytes]:
    """A cubin, or Intel's like, has one `.text.<name>` section a kernel. Also returns its notes."""
    kinds = sections["type"]
    code = _code_sections(sections)
    _check_count(len(code), data)
    kernels = _named(code, names, len(".text."))
    if sum(code["size"].tolist()) > len(data):
        raise MalformedError("a cubin's kernels are larger than the cubin")
    notes = sections["offset"][kinds == _SHT_NOTE][:2].tolist()
    return kernels, b"".join(data[at : at + 256] for at in notes)


def _code_sections(sections: tables.Table) -> tables.Table:
    is_code = sections["flags"] & tables.SHF_EXECINSTR > 0
    code: tables.Table = sections[is_code & (sections["type"] == tables.SHT_PROGBITS)]
    return code


def _are_all_empty(data: Data, sections: tables.Table) -> bool:
    code = _code_sections(sections)
    return int(code["size"].max()) <= _MOST_EMPTY_BYTES and all(
        _EMPTY_KERNEL.match(data, at) for at in code["offset"].tolist()
    )


def without_debug(data: bytes, image: Image) -> bytes:
    """An expanded image with its debug information cut out. It is only good for weighing."""
    if image.arch.startswith("compute_"):
        code = data.partition(_PTX_FILE_TABLE)[0]
        return _PTX_LINE_NUMBER.sub(b"", code)
    _, _, _, *table = _HEADER.unpack_from(data)
    kept, done = [], 0
    for at, size in sorted(_debug_sections(*_section_table(data, *table)).items()):
        kept.append(data[done:at])
        done = max(done, at + size)
    return b"".join(kept) + data[done:]


def _debug_bytes(data: Data, sections: tables.Table, names: bytes) -> int:
    return min(sum(_debug_sections(sections, names).values()), len(data))


def _debug_sections(sections: tables.Table, names: bytes) -> dict[int, int]:
    """Sizes by offset: from sm_100 on, two sections can name the same bytes."""

    def debug_among(rows: tables.Table) -> dict[int, int]:
        found = rows[["name", "offset", "size"]][:_MOST_UNMAPPED_SECTIONS].tolist()
        return {at: size for name, at, size in found if _DEBUG_SECTION.match(names, name)}

    kinds = sections["type"]
    unmapped = sections["flags"] & tables.SHF_ALLOC == 0
    debug = debug_among(sections[unmapped & (kinds == tables.SHT_PROGBITS)])
    if debug:
        debug |= debug_among(sections[(kinds == _SHT_REL) | (kinds == _SHT_RELA)])
    return debug


def _read_ptx(data: bytes) -> Contents:
    """A kernel's text runs to the next kernel."""
    entries = list(islice(_PTX_ENTRY.finditer(data), MAX_KERNELS_IN_IMAGE + 1))
    _check_count(len(entries), data)
    ends = [*(entry.start() for entry in entries[1:]), len(data)]
    kernels = [
        (entry[1][:MAX_SYMBOL_LENGTH], end - entry.start())
        for entry, end in zip(entries, ends, strict=False)
    ]
    is_empty = bool(entries) and all(
        _EMPTY_PTX.match(data, entry.end(), end) for entry, end in zip(entries, ends, strict=False)
    )
    debug = _ptx_debug_bytes(data, entries[-1].start() if entries else 0)
    return Contents(kernels, _release(data[:512]), debug, is_empty)


def _ptx_debug_bytes(data: bytes, last_kernel: int) -> int:
    """Line numbers lie in the code. The table of files, and all other tables, follow it."""
    tables_at = data.find(_PTX_FILE_TABLE, last_kernel)
    if tables_at < 0:
        return 0
    lines = islice(_PTX_LINE_NUMBER.finditer(data, 0, tables_at), _MOST_LINE_NUMBERS)
    return sum(line.end() - line.start() for line in lines) + len(data) - tables_at


def _read_code_object(data: bytes) -> Kernels:
    elf = tables.Elf(Blob.of(data))
    index = elf.find(tables.SHT_SYMTAB) or elf.find(tables.SHT_DYNSYM)
    if not index:
        return []
    rows, strings = elf.symbols(index)
    rows = rows[(rows["info"] & 0xF == tables.STT_FUNC) & (rows["size"] <= len(data))]
    _check_count(len(rows), data)
    return _named(rows, strings, 0)


def _check_count(kernels: int, data: Data) -> None:
    if kernels > min(MAX_KERNELS_IN_IMAGE, 64 + len(data) // _LEAST_KERNEL_BYTES):
        raise MalformedError("an image lists more kernels than the limit")


def _named(rows: tables.Table, strings: bytes, first: int) -> Kernels:
    starts = rows["name"].astype(np.int64) + first
    return named(starts.tolist(), rows["size"].tolist(), strings, 4 * len(strings))


def _release(text: bytes) -> str:
    match = _RELEASE.search(text)
    return match[1].decode() if match else ""
