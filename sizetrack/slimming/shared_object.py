"""A 64-bit ELF library as the loader sees it: segments, sections and addresses."""

from bisect import bisect_right
from dataclasses import astuple, dataclass
from functools import cached_property
from struct import Struct

import numpy as np
from numpy.typing import NDArray

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob, c_string
from sizetrack.measure.elf_tables import SHF_ALLOC, SHT_NOBITS, SHT_NULL, Elf
from sizetrack.text import clean

PT_LOAD, PT_INTERP, PT_NOTE, PT_PHDR = 1, 3, 4, 6
HEADER_BYTES, SEGMENT, SECTION = 64, Struct("<IIQQQQQQ"), Struct("<IIQQQQIIQQ")
X86_64, AARCH64 = "EM_X86_64", "EM_AARCH64"

_SMALL_PAGE, _LARGE_PAGE = 2**12, 2**16

Words = NDArray[np.uint64]


@dataclass(frozen=True)
class Segment:
    type: int
    flags: int
    offset: int
    address: int
    physical: int
    size: int  # in the file
    memory_size: int
    align: int

    @property
    def end(self) -> int:
        return self.address + self.size

    def __bytes__(self) -> bytes:
        return SEGMENT.pack(*astuple(self))


@dataclass(frozen=True)
class SectionHeader:
    name_offset: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    align: int
    entry_size: int

    @property
    def end(self) -> int:
        return self.address + self.size

    @property
    def is_in_file(self) -> bool:
        return self.type not in (SHT_NULL, SHT_NOBITS) and self.size > 0

    @property
    def is_mapped(self) -> bool:
        return self.is_in_file and bool(self.flags & SHF_ALLOC)

    def __bytes__(self) -> bytes:
        return SECTION.pack(*astuple(self))


class SharedObject:
    def __init__(self, blob: Blob) -> None:
        self.blob, self.elf = blob, Elf(blob)
        self.header = self.elf.header

    @cached_property
    def segments(self) -> list[Segment]:
        table = self.blob.read(self.header.e_phoff, self.header.e_phnum * SEGMENT.size)
        return [Segment(*row) for row in SEGMENT.iter_unpack(table)]

    @cached_property
    def loads(self) -> list[Segment]:
        loads = [segment for segment in self.segments if segment.type == PT_LOAD]
        return sorted(loads, key=lambda segment: segment.address)

    @cached_property
    def sections(self) -> list[SectionHeader]:
        return [SectionHeader(*row) for row in self.elf.sections.tolist()]

    @cached_property
    def names(self) -> list[str]:
        table = self.elf.section_names() if self.sections else b""
        return [clean(c_string(table, each.name_offset, 1024)) for each in self.sections]

    @property
    def why_unsupported(self) -> str:
        is_known = self.elf.bits == 64 and self.elf.little
        if not is_known or self.header.e_machine not in (X86_64, AARCH64):
            return "it is not for x86-64 or 64-bit Arm"
        if self.header.e_type != "ET_DYN" or any(s.type == PT_INTERP for s in self.segments):
            return "it is not a shared library"
        if not self.header.e_shnum:
            return "it has no usual table of sections"
        if self.blob.peek(self.content_end, self.blob.size - self.content_end).strip(b"\0"):
            return "it has data appended, such as a signature"
        return ""

    @cached_property
    def content_end(self) -> int:
        ends = [each.offset + each.size for each in self.sections if each.is_in_file]
        ends += [each.offset + each.size for each in self.segments]
        ends.append(self.header.e_shoff + SECTION.size * len(self.sections))
        if max(ends) > self.blob.size:
            raise MalformedError("it is cut short")
        return int(max(ends))

    @cached_property
    def page(self) -> int:
        """The largest that it must load with. 2 MiB is an old linker's habit, and no kernel's."""
        wants_large = self.header.e_machine == AARCH64 or self.loads[0].align == _LARGE_PAGE
        aligns = [each.align for each in self.sections if each.flags & SHF_ALLOC]
        return max(_LARGE_PAGE if wants_large else _SMALL_PAGE, *aligns)

    def load_at(self, address: int) -> Segment:
        load = self.loads[bisect_right(self._starts, address) - 1] if self.loads else None
        if load is None or not load.address <= address < load.end:
            raise MalformedError(f"nothing is loaded at address {address:#x}")
        return load

    def offset_of(self, address: int) -> int:
        load = self.load_at(address)
        return load.offset + address - load.address

    def mapped(self, address: int, size: int) -> Blob:
        """What the loader would put there."""
        if address + size > self.load_at(address).end:
            raise MalformedError(f"not all of {size:,} bytes at address {address:#x} are loaded")
        return self.blob.part(self.offset_of(address), size)

    def words(self, section: SectionHeader, columns: int) -> Words:
        """A copy that may be changed."""
        data = self.blob.read(section.offset, section.size // (8 * columns) * 8 * columns)
        return np.frombuffer(data, "<u8").reshape(-1, columns).copy()

    @cached_property
    def _starts(self) -> list[int]:
        return [load.address for load in self.loads]
