"""The tables of an ELF file: headers through pyelftools, the long tables through NumPy."""

from functools import cache, cached_property
from typing import Any

import numpy as np
from elftools.elf.structs import ELFStructs
from numpy.typing import NDArray

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob

SHT_NULL, SHT_PROGBITS, SHT_SYMTAB, SHT_NOBITS, SHT_DYNSYM, SHT_SYMTAB_SHNDX = 0, 1, 2, 8, 11, 18
SHF_ALLOC, SHF_EXECINSTR = 2, 4
SHN_LORESERVE, SHN_XINDEX = 0xFF00, 0xFFFF
STT_OBJECT, STT_FUNC, STT_FILE = 1, 2, 4

Table = NDArray[np.void]

_SECTION = "name:u4 type:u4 flags:W addr:W offset:W size:W link:u4 info:u4 align:W entsize:W"
_SYMBOL = {
    32: "name:u4 value:W size:W info:u1 other:u1 shndx:u2",
    64: "name:u4 info:u1 other:u1 shndx:u2 value:W size:W",
}


@cache
def _dtype(fields: str, bits: int, little: bool) -> np.dtype[np.void]:
    pairs = (field.split(":") for field in fields.replace("W", f"u{bits // 8}").split())
    return np.dtype([(name, ("<" if little else ">") + kind) for name, kind in pairs])


SECTION_64LE, SYMBOL_64LE = _dtype(_SECTION, 64, True), _dtype(_SYMBOL[64], 64, True)


@cache
def _structs(bits: int, little: bool) -> Any:
    structs: Any = ELFStructs(little_endian=little, elfclass=bits)
    structs.create_basic_structs()
    structs.create_advanced_structs()
    return structs


class Elf:
    """Accepts the odd headers of cubins, which `ELFFile` refuses, and builds no object a row."""

    def __init__(self, blob: Blob) -> None:
        ident = blob.read(0, 6)
        if ident[4] not in (1, 2) or ident[5] not in (1, 2):
            raise MalformedError("its ELF header names no known class or byte order")
        self.blob = blob
        self.bits = 32 * ident[4]
        self.little = ident[5] == 1
        self.structs = _structs(self.bits, self.little)
        self.header_size: int = self.structs.Elf_Ehdr.sizeof()
        self.header = self.structs.Elf_Ehdr.parse(blob.read(0, self.header_size))

    @cached_property
    def segments(self) -> list[Any]:
        layout = self.structs.Elf_Phdr
        size = layout.sizeof()
        table = self.blob.read(self.header.e_phoff, self.header.e_phnum * size)
        return [layout.parse(table[at : at + size]) for at in range(0, len(table), size)]

    @cached_property
    def sections(self) -> Table:
        dtype = _dtype(_SECTION, self.bits, self.little)
        offset, count = self.header.e_shoff, self.header.e_shnum
        if not offset:
            return np.empty(0, dtype)
        if self.header.e_shentsize != dtype.itemsize:
            raise MalformedError("its section headers have an impossible size")
        if not count:  # from 65,280 sections on, the count is in section 0
            count = int(np.frombuffer(self.blob.read(offset, dtype.itemsize), dtype)["size"][0])
        return np.frombuffer(self.blob.read(offset, count * dtype.itemsize), dtype)

    def section_names(self) -> bytes:
        index = self.header.e_shstrndx
        return self.content(int(self.sections["link"][0]) if index == SHN_XINDEX else index)

    def content(self, index: int) -> bytes:
        if index >= len(self.sections):
            raise MalformedError(f"it refers to section {index}, which does not exist")
        section = self.sections[index]
        return self.blob.read(int(section["offset"]), int(section["size"])) if index else b""

    def find(self, section_type: int) -> int | None:
        found = np.flatnonzero(self.sections["type"] == section_type)
        return int(found[0]) if len(found) else None

    def symbols(self, index: int) -> tuple[Table, bytes]:
        """The rows of a symbol table, and its strings."""
        dtype = _dtype(_SYMBOL[self.bits], self.bits, self.little)
        data = self.content(index)
        strings = self.content(int(self.sections["link"][index]))
        return np.frombuffer(data, dtype, len(data) // dtype.itemsize), strings
