"""Where each fatbin goes, and which of the freed runs are cut out of the file.

No other address changes. A run is cut out by splitting its segment, so the table of segments
grows. It stays at the start of the file, where strip and patchelf need it, and the loader's own
tables that are in its way move into the freed space.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from sizetrack.model.gpus.keeping import PACKED_SECTIONS
from sizetrack.model.grouping import grouped
from sizetrack.slimming.fatbins import Trimmed
from sizetrack.slimming.shared_object import HEADER_BYTES, PT_LOAD, PT_NOTE, SEGMENT, SharedObject
from sizetrack.slimming.splicing import round_up

_MOST_HOLES = 1000  # each is a mapping in every process that loads the library
# patchelf adds segments, and expects what is in their way to come first in the table of sections.
_SPARE_SEGMENTS = 6
# Notes, hashes, symbols, their names and versions, and relocations: only headers point at them.
_MOVABLE_TYPES = (3, 4, 5, 7, 11, 19, 0x6FFFFFF6, 0x6FFFFFFD, 0x6FFFFFFE, 0x6FFFFFFF)


@dataclass(frozen=True)
class FreedRun:
    section: int
    start: int  # addresses
    end: int
    may_be_read: bool  # as the tail of a fatbin whose old size the library may know


@dataclass(frozen=True)
class Packing:
    addresses: dict[Trimmed, int]
    runs: list[FreedRun]
    holes: list[FreedRun]  # the parts of those that leave the file, in order
    displaced: dict[int, int]  # the new addresses of sections, by their indexes


def pack(
    library: SharedObject, fatbins: Sequence[Trimmed], movable: Collection[Trimmed]
) -> Packing:
    addresses: dict[Trimmed, int] = {}
    runs: list[FreedRun] = []
    for index, members in grouped(fatbins, lambda fatbin: fatbin.section).items():
        section = library.sections[index]
        align = min(max(section.align, 1), *(each.address & -each.address for each in members))
        free = section.address
        for each in members:
            addresses[each] = round_up(free, align) if each in movable else each.address
            free = addresses[each] + each.size
        ends = {each: each.address + each.container.size for each in members}
        if library.names[index] in PACKED_SECTIONS:  # cuobjdump reads only one piece of it
            ends = {members[-1]: section.end}
        for each, end in ends.items():
            start = addresses[each] + each.size
            if end > round_up(start, align):
                runs.append(FreedRun(index, start, end, each not in movable))
    return Packing(addresses, runs, *_choose_holes(library, runs))


def _choose_holes(
    library: SharedObject, runs: list[FreedRun]
) -> tuple[list[FreedRun], dict[int, int]]:
    possible = [_to_next_section(library, run) for run in runs if _is_plain_data(library, run)]
    large = [run for run in possible if run.end - run.start >= library.page]
    large = sorted(large, key=lambda run: run.start - run.end)[:_MOST_HOLES]
    in_the_way = _in_the_way(library, len(library.segments) + len(large) + _SPARE_SEGMENTS)
    if not large or in_the_way is None:
        return [], {}
    displaced, free = {}, large[0].start
    if in_the_way:
        sections = [library.sections[index] for index in in_the_way]
        first = min(each.address for each in sections)
        align = max(8, *(each.align for each in sections))
        shift = round_up(free - first, align)
        displaced = {index: library.sections[index].address + shift for index in in_the_way}
        free = max(each.end for each in sections) + shift
    large[0] = replace(large[0], start=free)
    if large[0].end - free < library.page:
        return [], {}
    return sorted(large, key=lambda run: run.start), displaced


def _is_plain_data(library: SharedObject, run: FreedRun) -> bool:
    others = (each for each in library.segments if each.type != PT_LOAD)
    return not any(each.address < run.end and run.start < each.end for each in others)


def _to_next_section(library: SharedObject, run: FreedRun) -> FreedRun:
    """So that the segment after it starts with a section."""
    if run.end < library.sections[run.section].end:
        return run
    later = [
        each.address for each in library.sections if each.is_mapped and each.address >= run.end
    ]
    return replace(run, end=min([*later, library.load_at(run.start).end]))


def _in_the_way(library: SharedObject, segment_count: int) -> list[int] | None:
    """The sections where a table of that many segments would lie. None if one cannot move."""
    end, first = HEADER_BYTES + SEGMENT.size * segment_count, library.loads[0]
    if first.offset or first.size < end - SEGMENT.size * _SPARE_SEGMENTS:
        return None
    for note in sorted((s for s in library.segments if s.type == PT_NOTE), key=lambda s: s.offset):
        if note.offset < end:
            end = max(end, note.offset + note.size)
    sections = library.sections
    found = [i for i, each in enumerate(sections) if each.is_in_file and each.offset < end]
    can_move = all(sections[i].is_mapped and sections[i].type in _MOVABLE_TYPES for i in found)
    return found if can_move else None
