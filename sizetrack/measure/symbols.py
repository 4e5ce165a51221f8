"""A symbol table, boiled down to groups of symbols that begin alike and the largest ones."""

from collections import Counter
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from sizetrack.measure.blob import c_string
from sizetrack.measure.curve import Curve, Ints
from sizetrack.measure.layout import SymbolTable
from sizetrack.measure.pool import InPlace
from sizetrack.model import rust
from sizetrack.model.bounds import MAX_SYMBOL_LENGTH
from sizetrack.model.names import mask
from sizetrack.text import clean

MOST_SYMBOLS = 4000
# Symbols are classified by their first bytes: there are far fewer prefixes than symbols.
PREFIX_BYTES = 32
_ROWS_IN_A_PART, _THREADS = 2**15, 4
_EXAMPLE_BYTES = 160  # of one name in each group, for a first scope that a prefix cuts short


@dataclass(frozen=True)
class SymbolGroups:
    """The first three are columns, with a row for each group."""

    examples: list[bytes] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    download_sizes: list[int] = field(default_factory=list)
    in_rust: set[int] = field(default_factory=set)
    crates: Counter[str] = field(default_factory=Counter)
    largest: list[tuple[str, int, int]] = field(default_factory=list)  # name, group and bytes
    cutoff: int = 0  # no symbol that is larger is missing from those


@dataclass(frozen=True)
class _Symbols:
    """Disjoint symbols, as columns. `group` indexes `examples`."""

    strings: bytes
    name_offsets: Ints
    sizes: Ints
    group: Ints
    examples: Ints  # where one whole name of each group starts

    def name_at(self, offset: int) -> bytes:
        return c_string(self.strings, offset, MAX_SYMBOL_LENGTH)

    def by_group(self, column: Ints) -> list[int]:
        sums: list[int] = np.bincount(self.group, column).astype(np.int64).tolist()
        return sums


def group_symbols(
    table: SymbolTable | None, spans: list[tuple[int, int]], curve: Curve
) -> SymbolGroups:
    """`spans` are the host's ranges."""
    if table is None or not spans:
        return SymbolGroups()
    offsets, sizes, name_offsets = _disjoint(table, spans)
    if not len(offsets):
        return SymbolGroups()
    # A build's last binary waits for this alone, and NumPy lets threads run together.
    with ThreadPoolExecutor(_THREADS) if len(offsets) > _ROWS_IN_A_PART else InPlace() as threads:
        first, group = _group_by_prefix(table.strings, name_offsets, threads)
        symbols = _Symbols(table.strings, name_offsets, sizes, group, name_offsets[first])
        examples = threads.map(partial(_examples, table.strings), _parts(symbols.examples))
        packed = threads.submit(lambda: symbols.by_group(curve.between(offsets, sizes)))
        group_bytes, largest = symbols.by_group(sizes), _largest_symbols(symbols)
    names = [name for part in examples for name in part]
    rust_groups = _rust_crates(symbols, names, group_bytes)
    return SymbolGroups(names, group_bytes, packed.result(), *rust_groups, *largest)


def _rust_crates(
    symbols: _Symbols, names: list[bytes], group_bytes: list[int]
) -> tuple[set[int], Counter[str]]:
    """The groups that are Rust, and their bytes by crate."""
    crates: Counter[str] = Counter()
    runtime = tuple(prefix.encode() for prefix in rust.RUNTIME_PREFIXES)
    if not any(map(bytes.startswith, names, repeat(runtime))):
        return set(), crates
    groups, unsettled = set(), np.zeros(len(names), bool)
    for index, offset in enumerate(symbols.examples.tolist()):
        if rust.is_symbol(symbols.strings, offset):
            groups.add(index)
            if crate := rust.crate_of(clean(names[index][:PREFIX_BYTES])):
                crates[crate] += group_bytes[index]
            else:
                unsettled[index] = True
    rest = unsettled[symbols.group]
    offsets, sizes = symbols.name_offsets[rest].tolist(), symbols.sizes[rest].tolist()
    for offset, size in zip(offsets, sizes, strict=True):
        crate = rust.crate_of(symbols.name_at(offset).decode("latin-1"))
        crates[crate or rust.STANDARD_LIBRARY] += size
    return groups, crates


def _largest_symbols(symbols: _Symbols) -> tuple[list[tuple[str, int, int]], int]:
    sizes, cutoff = symbols.sizes, 0
    if len(sizes) > MOST_SYMBOLS:
        cutoff = int(np.partition(sizes, -MOST_SYMBOLS - 1)[-MOST_SYMBOLS - 1])
    kept = sizes > cutoff
    columns = (column[kept].tolist() for column in (symbols.name_offsets, symbols.group, sizes))
    largest = [
        (mask(clean(symbols.name_at(offset))), group, size)
        for offset, group, size in zip(*columns, strict=True)
    ]
    return sorted(largest, key=lambda symbol: symbol[0]), cutoff


def _disjoint(table: SymbolTable, spans: list[tuple[int, int]]) -> tuple[Ints, Ints, Ints]:
    """Clip symbols to the spans and to each other, so that aliases count once."""
    starts, ends = np.array(spans, np.int64).T
    span = np.searchsorted(starts, table.offsets, side="right") - 1
    valid = (span >= 0) & (table.sizes > 0) & (table.offsets < ends[span])
    valid &= table.names < len(table.strings)
    offsets, name_offsets = table.offsets[valid], table.names[valid]
    stops = offsets + np.minimum(table.sizes[valid], ends[span[valid]] - offsets)
    order = np.lexsort((-stops, offsets))
    offsets, stops, name_offsets = offsets[order], stops[order], name_offsets[order]
    offsets[1:] = np.maximum(offsets[1:], np.maximum.accumulate(stops)[:-1])
    kept = stops > offsets
    return offsets[kept], (stops - offsets)[kept], name_offsets[kept]


def _group_by_prefix(strings: bytes, offsets: Ints, threads: Executor) -> tuple[Ints, Ints]:
    """The first symbol that has each prefix, and each symbol's prefix."""
    keys = np.concatenate([*threads.map(partial(_prefix_keys, strings), _parts(offsets))])
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return first, group


def _parts(offsets: Ints) -> list[Ints]:
    return np.array_split(offsets, len(offsets) // _ROWS_IN_A_PART + 1)


def _prefix_keys(strings: bytes, offsets: Ints) -> NDArray[np.uint64]:
    keys = np.zeros(len(offsets), np.uint64)
    for column in _heads(strings, offsets, PREFIX_BYTES).view(np.uint64).T:
        keys = (keys ^ (keys >> np.uint64(29)) ^ column) * np.uint64(0x9E3779B97F4A7C15)
    return keys


def _examples(strings: bytes, offsets: Ints) -> list[bytes]:
    heads = _heads(strings, offsets, _EXAMPLE_BYTES)
    names: list[bytes] = heads.view(f"S{_EXAMPLE_BYTES}").ravel().tolist()
    return names


def _heads(strings: bytes, offsets: Ints, width: int) -> NDArray[np.uint8]:
    """A row for each name: its first bytes, and then zeros."""
    text = np.frombuffer(strings.ljust(width, b"\0"), np.uint8)
    last = len(text) - width
    heads = np.lib.stride_tricks.sliding_window_view(text, width)[np.minimum(offsets, last)]
    for row in np.flatnonzero(offsets > last).tolist():
        heads[row] = np.frombuffer(strings[offsets[row] :].ljust(width, b"\0"), np.uint8)
    ends = heads.argmin(axis=1)
    short = np.flatnonzero(heads[np.arange(len(heads)), ends] == 0)
    heads[short] *= np.tri(width, k=-1, dtype=np.uint8)[ends[short]]
    return heads
