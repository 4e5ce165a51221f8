"""What points at a library's fatbins. One may move only if all of that can be mended."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sizetrack.measure.curve import Ints
from sizetrack.measure.elf_tables import SHF_EXECINSTR, SHT_DYNSYM, SHT_PROGBITS
from sizetrack.slimming.fatbins import Trimmed
from sizetrack.slimming.shared_object import X86_64, SharedObject
from sizetrack.slimming.splicing import CHUNK_BYTES

SHT_RELA, SHT_RELR = 4, 19

_RELATIVE = (8, 1027)  # the type of a plain pointer's relocation, on x86-64 and on Arm
_WRAPPERS = ".nvFatBinSegment"
_HEADER_BYTES = 64  # code that reads a fatbin starts within so much of it
_ADRP_PAGE = 2**12


@dataclass(frozen=True)
class Pointer:
    place: int  # its address
    target: int
    addend_offset: int | None  # in the file, if its relocation holds the target too


def pointers_into(library: SharedObject, start: int, end: int) -> Iterator[Pointer]:
    """Those that the loader sets."""
    for section in filter(lambda each: each.is_mapped, library.sections):
        if section.type == SHT_RELA:
            places, kinds, targets = library.words(section, 3).T
            is_found = np.isin(kinds, _RELATIVE) & (targets >= start) & (targets < end)
            for row in np.flatnonzero(is_found).tolist():
                yield Pointer(int(places[row]), int(targets[row]), section.offset + 24 * row + 16)
        elif section.type == SHT_RELR:
            for place in _packed_places(library.words(section, 1).ravel().tolist()):
                target = int.from_bytes(library.mapped(place, 8).read(0, 8), "little")
                if start <= target < end:
                    yield Pointer(place, target, None)


def find_movable(library: SharedObject, fatbins: Sequence[Trimmed]) -> dict[Trimmed, list[Pointer]]:
    """Those that only the wrappers which nvcc makes refer to, with those pointers."""
    if not fatbins:
        return {}
    starts = np.array([each.address for each in fatbins], np.int64)
    ends = starts + [each.container.size for each in fatbins]
    wrappers = [
        range(section.address, section.end)
        for section, name in zip(library.sections, library.names, strict=True)
        if name.startswith(_WRAPPERS)
    ]
    found: dict[int, list[Pointer]] = {}
    pinned = set()
    for pointer in pointers_into(library, int(starts[0]), int(ends[-1])):
        index = int(np.searchsorted(starts, pointer.target, "right")) - 1
        found.setdefault(index, []).append(pointer)
        if pointer.target != starts[index] or not any(pointer.place in each for each in wrappers):
            pinned.add(index)
    for addresses, reach in _other_references(library):
        firsts = np.searchsorted(ends if reach > 1 else starts + _HEADER_BYTES, addresses, "right")
        lasts = np.searchsorted(starts, addresses + reach)
        for row in np.flatnonzero(firsts < lasts).tolist():
            pinned.update(range(firsts[row], lasts[row]))
    return {fatbins[index]: pointers for index, pointers in found.items() if index not in pinned}


def _other_references(library: SharedObject) -> Iterator[tuple[Ints, int]]:
    """Exported symbols and instructions, with how far past its address each may reach."""
    for section in filter(lambda each: each.is_mapped, library.sections):
        if section.type == SHT_DYNSYM:
            yield library.words(section, 3)[:, 1].astype(np.int64), 2
        elif section.type == SHT_PROGBITS and section.flags & SHF_EXECINSTR:
            for at in range(0, section.size, CHUNK_BYTES):
                code = library.blob.read(
                    section.offset + at, min(CHUNK_BYTES + 8, section.size - at)
                )
                if library.header.e_machine == X86_64:
                    yield _lea_targets(code, section.address + at), 1
                else:
                    yield _adrp_pages(code, section.address + at), _ADRP_PAGE


def _lea_targets(code: bytes, address: int) -> Ints:
    """Of all that looks like `lea reg, [rip + distance]`. A false one only pins a fatbin."""
    data = np.frombuffer(code, np.uint8)
    at = np.flatnonzero(data[:-5] == 0x8D)
    at = at[data[at + 1] & 0xC7 == 0x05]
    distances = data[at[:, None] + np.arange(2, 6)].view("<i4").ravel()
    targets: Ints = address + at + 6 + distances
    return targets


def _adrp_pages(code: bytes, address: int) -> Ints:
    words = np.frombuffer(code, "<u4", len(code) // 4).astype(np.int64)
    at = np.flatnonzero(words & 0x9F000000 == 0x90000000)
    pages = (words[at] >> 5 & 0x7FFFF) << 2 | words[at] >> 29 & 3
    pages -= (pages >> 20) << 21  # its sign
    targets: Ints = ((address + 4 * at) // _ADRP_PAGE + pages) * _ADRP_PAGE
    return targets


def _packed_places(words: list[int]) -> Iterator[int]:
    """An even word is an address. An odd one has a bit for each of the 63 words that follow."""
    following = 0
    for word in words:
        if word & 1:
            yield from (following + 8 * bit for bit in range(63) if word >> bit + 1 & 1)
            following += 8 * 63
        else:
            yield word
            following = word + 8
