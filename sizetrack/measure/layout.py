"""What a format reader finds in a binary, in terms that all formats share."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from sizetrack.measure.curve import Ints
from sizetrack.model.report import PADDING, BinaryFacts

# "fatbin" holds only GPU code; "data" may hold some; "image" is part of a bare cubin.
Content = Literal["code", "data", "fatbin", "image", "debug", "symtab", "dynsym", "other"]


@dataclass(frozen=True)
class Region:
    name: str
    offset: int
    size: int
    content: Content = "other"

    @property
    def end(self) -> int:
        return self.offset + self.size


@dataclass(frozen=True)
class SymbolTable:
    """Host symbols as columns. `names` are offsets of NUL-ended names in `strings`."""

    offsets: Ints
    sizes: Ints
    names: Ints
    strings: bytes


@dataclass(frozen=True)
class Layout:
    regions: list[Region]
    symbols: SymbolTable | None = None
    units: dict[int, str] = field(default_factory=dict)  # by the offset of their fatbin
    slices: list[Region] = field(default_factory=list)
    facts: BinaryFacts = field(default_factory=BinaryFacts)
    warnings: list[str] = field(default_factory=list)
    fatbin_sections: list[int] | None = None  # of an ELF file whose symbols are still to be read


def tile(regions: Iterable[Region], size: int, gap: str = PADDING) -> list[Region]:
    """Regions that cover the file exactly once. Of two that overlap, the earlier wins."""
    tiles = []
    covered = 0
    for region in sorted(regions, key=lambda region: region.offset):
        start, end = max(region.offset, covered), min(region.end, size)
        if end <= start:
            continue
        if start > covered:
            tiles.append(Region(gap, covered, start - covered))
        whole = end - start == region.size
        tiles.append(region if whole else replace(region, offset=start, size=end - start))
        covered = end
    if covered < size:
        tiles.append(Region(gap, covered, size - covered))
    return tiles


def combine(parts: list[tuple[int, Layout]]) -> Layout:
    """One layout for a file made of several objects, each given with its offset."""
    tables = [(base, part.symbols) for base, part in parts if part.symbols is not None]
    symbols = None
    if tables:
        string_bases = np.cumsum([0, *(len(table.strings) for _, table in tables)])
        symbols = SymbolTable(
            np.concatenate([table.offsets + base for base, table in tables]),
            np.concatenate([table.sizes for _, table in tables]),
            np.concatenate([table.names + string_bases[i] for i, (_, table) in enumerate(tables)]),
            b"".join(table.strings for _, table in tables),
        )
    facts = [part.facts for _, part in parts]
    return Layout(
        regions=[replace(r, offset=r.offset + base) for base, part in parts for r in part.regions],
        symbols=symbols,
        units={base + at: unit for base, part in parts for at, unit in part.units.items()},
        facts=BinaryFacts(
            soname=next((fact.soname for fact in facts if fact.soname), ""),
            needed=sorted({name for fact in facts for name in fact.needed}),
            compilers=sorted({name for fact in facts for name in fact.compilers}),
            stripped=all(fact.stripped for fact in facts),
            mapped_span=max((fact.mapped_span for fact in facts), default=0),
        ),
        warnings=[warning for _, part in parts for warning in part.warnings],
    )
