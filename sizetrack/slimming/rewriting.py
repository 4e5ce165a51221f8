"""The slimmed library: its fatbins in their new places, and every table that tells of them."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from struct import Struct
from typing import TypeVar

import numpy as np

from sizetrack.measure.blob import Blob
from sizetrack.measure.curve import Ints
from sizetrack.measure.elf_tables import SHT_DYNSYM, SHT_NOBITS, SHT_SYMTAB, Table
from sizetrack.model.grouping import grouped
from sizetrack.slimming.fatbins import Trimmed
from sizetrack.slimming.packing import FreedRun, Packing
from sizetrack.slimming.references import Pointer
from sizetrack.slimming.shared_object import (
    HEADER_BYTES,
    PT_LOAD,
    PT_PHDR,
    SECTION,
    SEGMENT,
    SectionHeader,
    Segment,
    SharedObject,
)
from sizetrack.slimming.splicing import between, joined, overlaid, round_up, zeros

_SHT_DYNAMIC = 6
# The tags whose values are the addresses of tables that can be displaced.
_TABLE_TAGS = (4, 5, 6, 7, 23, 36, 0x6FFFFEF5, 0x6FFFFFF0, 0x6FFFFFFC, 0x6FFFFFFE)
_FREED_NAME = b".freed\0"
_TABLES, _COUNT = Struct("<QQ"), Struct("<H")
_TABLES_AT, _SEGMENT_COUNT_AT, _SECTION_COUNT_AT = 32, 56, 60

Row = TypeVar("Row", Segment, SectionHeader)


class Rewriter:
    """It works in the old file's offsets, and cuts the holes out last."""

    def __init__(
        self, library: SharedObject, packing: Packing, pointers: Mapping[Trimmed, Sequence[Pointer]]
    ) -> None:
        self._library, self._packing, self._pointers = library, packing, pointers
        self._cuts = sorted(map(self._cut_of, packing.holes))
        self._cut_ends = [end for _, end in self._cuts]
        self._cut_before = [0, *accumulate(end - start for start, end in self._cuts)]
        self._sections = self._new_sections()

    def write(self) -> Blob:
        library = self._library
        blob = overlaid(library.blob, dict(self._fatbins()))
        for patches in (self._addresses(), self._symbols()):
            blob = overlaid(blob, dict(patches))
        blob = self._with_room(blob)
        table_end = library.header.e_shoff + SECTION.size * len(library.sections)
        end = library.header.e_shoff if table_end == library.content_end else library.content_end
        body = joined(blob.part(a, b - a) for a, b in between(self._cuts, 0, end))
        return self._with_tables(body)

    def _fatbins(self) -> Iterator[tuple[int, Blob]]:
        library, addresses = self._library, self._packing.addresses
        for index, members in grouped(addresses, lambda fatbin: fatbin.section).items():
            section = library.sections[index]
            old = {f.address - section.address: zeros(f.container.size) for f in members}
            new = {addresses[f] - section.address: f.content(library.blob) for f in members}
            cleared = overlaid(library.blob.part(section.offset, section.size), old)
            yield section.offset, overlaid(cleared, new)

    def _addresses(self) -> Iterator[tuple[int, Blob]]:
        library = self._library
        for fatbin, pointers in self._pointers.items():
            target = Blob.of(self._packing.addresses[fatbin].to_bytes(8, "little"))
            for pointer in pointers:
                if library.mapped(pointer.place, 8).read(0, 8) != bytes(8):
                    yield library.offset_of(pointer.place), target
                if pointer.addend_offset is not None:
                    yield pointer.addend_offset, target
        moved = {library.sections[i].address: new for i, new in self._packing.displaced.items()}
        for section in filter(lambda each: each.type == _SHT_DYNAMIC, library.sections):
            for row, (tag, value) in enumerate(library.words(section, 2).tolist()):
                if tag in _TABLE_TAGS and value in moved:
                    yield section.offset + 16 * row + 8, Blob.of(moved[value].to_bytes(8, "little"))

    def _symbols(self) -> Iterator[tuple[int, Blob]]:
        library = self._library
        changed = {fatbin.section for fatbin in self._packing.addresses}
        for index, table in enumerate(library.sections):
            if table.type in (SHT_SYMTAB, SHT_DYNSYM):
                rows = library.elf.symbols(index)[0].copy()
                for home, address in self._packing.displaced.items():
                    rows["value"][rows["shndx"] == home] += address - library.sections[home].address
                self._place_symbols(rows, np.flatnonzero(np.isin(rows["shndx"], [*changed])))
                yield table.offset, Blob.of(rows.tobytes())

    def _place_symbols(self, rows: Table, chosen: Ints) -> None:
        """Each follows its fatbin, into whichever piece of its section that now lies."""
        fatbins = list(self._packing.addresses)
        starts = [fatbin.address for fatbin in fatbins]
        pieces = sorted((s.address, i) for i, s in enumerate(self._sections) if s.is_mapped)
        for row in (rows[index] for index in chosen.tolist()):
            value, fatbin = (
                int(row["value"]),
                fatbins[max(bisect_right(starts, row["value"]) - 1, 0)],
            )
            inside = value - fatbin.address
            if fatbin.section == row["shndx"] and 0 <= inside < fatbin.container.size:
                inside = min(inside, fatbin.size - 1)
                row["value"] = value = self._packing.addresses[fatbin] + inside
                row["size"] = min(int(row["size"]), fatbin.size - inside)
            if value < self._library.sections[row["shndx"]].end:
                row["shndx"] = pieces[bisect_right(pieces, (value, len(self._sections))) - 1][1]

    def _with_room(self, blob: Blob) -> Blob:
        """For the table of segments."""
        moves = {}
        for index, address in self._packing.displaced.items():
            section = self._library.sections[index]
            moves[section.offset] = zeros(section.size)
            moves[self._library.offset_of(address)] = blob.part(section.offset, section.size)
        return overlaid(blob, moves)

    def _with_tables(self, body: Blob) -> Blob:
        library, sections = self._library, [self._shifted(each) for each in self._sections]
        names = b""
        if any(hole.may_be_read for hole in self._packing.holes):
            names, index = library.elf.section_names() + _FREED_NAME, library.header.e_shstrndx
            sections[index] = replace(sections[index], offset=body.size, size=len(names))
        sections_at = round_up(body.size + len(names), 8)
        tail = names.ljust(sections_at - body.size, b"\0") + b"".join(map(bytes, sections))
        segments = [self._shifted(each) for each in self._new_segments()]
        segments_at = HEADER_BYTES if self._cuts else library.header.e_phoff
        patches = {
            _TABLES_AT: _TABLES.pack(segments_at, sections_at),
            _SEGMENT_COUNT_AT: _COUNT.pack(len(segments)),
            _SECTION_COUNT_AT: _COUNT.pack(len(sections)),
            segments_at: b"".join(map(bytes, segments)),
        }
        headed = overlaid(body, {offset: Blob.of(data) for offset, data in patches.items()})
        return joined([headed, Blob.of(tail)])

    def _new_sections(self) -> list[SectionHeader]:
        """A section's later pieces go at the end of the table, so that no index changes."""
        library, packing = self._library, self._packing
        sections = list(library.sections)
        for index, address in packing.displaced.items():
            sections[index] = self._moved(sections[index], address, sections[index].size)
        ends = {hole.end for hole in packing.holes}
        for index, runs in grouped(packing.runs, lambda run: run.section).items():
            whole = library.sections[index]
            cut = [(run.start, run.end) for run in runs if run.end in ends or run.end == whole.end]
            spans = between(cut, whole.address, whole.end)
            sections[index], *later = (self._moved(whole, a, b - a) for a, b in spans)
            sections += later
        name = len(library.elf.section_names())
        for hole in filter(lambda each: each.may_be_read, packing.holes):
            size = hole.end // library.page * library.page - hole.start
            freed = self._moved(library.sections[hole.section], hole.start, size)
            sections.append(replace(freed, name_offset=name, type=SHT_NOBITS, align=1))
        return sections

    def _moved(self, section: SectionHeader, address: int, size: int) -> SectionHeader:
        align, offset = min(section.align, address & -address), self._library.offset_of(address)
        return replace(section, address=address, offset=offset, size=size, align=align)

    def _new_segments(self) -> list[Segment]:
        library, segments = self._library, list[Segment]()
        for segment in library.segments:
            segments += self._split(segment) if segment.type == PT_LOAD else [self._follow(segment)]
        if self._cuts:
            size, address = SEGMENT.size * len(segments), library.loads[0].address + HEADER_BYTES
            table = Segment(PT_PHDR, 4, HEADER_BYTES, address, address, size, size, 8)
            segments = [table if each.type == PT_PHDR else each for each in segments]
        return segments

    def _split(self, load: Segment) -> Iterator[Segment]:
        page = self._library.page
        load = replace(load, align=min(load.align, page)) if self._cuts else load
        for hole in self._packing.holes:
            if load.address <= hole.start < load.end:
                size, skipped = hole.start - load.address, hole.end - load.address
                readable = hole.end // page * page - load.address if hole.may_be_read else size
                yield replace(load, size=size, memory_size=readable)
                sizes = {"size": load.size - skipped, "memory_size": load.memory_size - skipped}
                load = replace(_advanced(load, skipped, skipped), **sizes)
        if load.memory_size:
            yield load

    def _follow(self, segment: Segment) -> Segment:
        """A segment of notes goes where they do."""
        for index, address in self._packing.displaced.items():
            if segment.size and segment.address == self._library.sections[index].address:
                offset = self._library.offset_of(address)
                return _advanced(segment, address - segment.address, offset - segment.offset)
        return segment

    def _cut_of(self, hole: FreedRun) -> tuple[int, int]:
        """Whole pages, so that each later offset keeps its place in a page."""
        end = self._library.offset_of(hole.start) + hole.end - hole.start
        return end - (hole.end - hole.start) // self._library.page * self._library.page, end

    def _shifted(self, row: Row) -> Row:
        cut = self._cut_before[bisect_right(self._cut_ends, row.offset)]
        return replace(row, offset=row.offset - cut)


def _advanced(segment: Segment, in_memory: int, in_file: int) -> Segment:
    addresses = {"address": segment.address + in_memory, "physical": segment.physical + in_memory}
    return replace(segment, offset=segment.offset + in_file, **addresses)
