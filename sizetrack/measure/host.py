"""Host code and data by symbol: components, namespaces and the largest symbols."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from sizetrack.measure import names
from sizetrack.measure.blob import c_string
from sizetrack.measure.bounds import MAX_SYMBOL_LENGTH
from sizetrack.measure.curve import Curve, Ints
from sizetrack.measure.layout import SymbolTable
from sizetrack.measure.report import HOST, OWN, Cell, Symbol
from sizetrack.measure.signatures import Signatures
from sizetrack.text import clean

MOST_SYMBOLS = 4000
_MOST_NAMESPACES = 200
_OTHER_NAMESPACES = "[other]"
# Symbols are classified by their first bytes: there are far fewer prefixes than symbols.
_PREFIX_BYTES = 32
# Less than this is a project's own helper that happens to be named like the library.
_MIN_LIBRARY_BYTES = 4096


@dataclass(frozen=True)
class HostCode:
    cells: list[Cell] = field(default_factory=list)
    symbols: list[Symbol] = field(default_factory=list)
    cutoff: int = 0
    namespaces: list[Symbol] = field(default_factory=list)


def read_host_code(
    table: SymbolTable | None,
    spans: list[tuple[int, int]],
    curve: Curve,
    bundled: str,
    dynamic: set[str],
    signatures: Signatures,
) -> HostCode:
    """`spans` are the host's ranges. Libraries in `dynamic` are called, not linked in."""
    if table is None or not spans:
        return HostCode()
    offsets, sizes, name_offsets = _disjoint(table, spans)
    if not len(offsets):
        return HostCode()
    prefixes, group = _group_by_prefix(table.strings, name_offsets)
    group_bytes = np.bincount(group, sizes).astype(np.int64).tolist()
    group_download = np.bincount(group, curve.between(offsets, sizes)).astype(np.int64).tolist()

    owners = [bundled] * len(prefixes) if bundled else signatures.of_symbols(prefixes)
    found: Counter[str] = Counter()
    for owner, size in zip(owners, group_bytes, strict=True):
        found[owner] += size
    linked = {o for o, size in found.items() if size >= _MIN_LIBRARY_BYTES} - dynamic - {""}
    owners = [owner if bundled or owner in linked else OWN for owner in owners]

    installed: Counter[str] = Counter()
    download: Counter[str] = Counter()
    namespaces: Counter[tuple[str, str]] = Counter()
    for prefix, owner, size, packed in zip(
        prefixes, owners, group_bytes, group_download, strict=True
    ):
        installed[owner] += size
        download[owner] += packed
        namespaces[names.namespace(prefix), owner] += size

    cutoff = (
        int(np.partition(sizes, -MOST_SYMBOLS - 1)[-MOST_SYMBOLS - 1])
        if len(sizes) > MOST_SYMBOLS
        else 0
    )
    largest = sizes > cutoff
    symbols = [
        Symbol(names.mask(clean(c_string(table.strings, at, MAX_SYMBOL_LENGTH))), owners[i], size)
        for at, i, size in zip(
            name_offsets[largest].tolist(),
            group[largest].tolist(),
            sizes[largest].tolist(),
            strict=True,
        )
    ]
    return HostCode(
        cells=[
            Cell("host", HOST, owner, size, download[owner])
            for owner, size in sorted(installed.items())
        ],
        symbols=sorted(symbols, key=lambda symbol: symbol.name),
        cutoff=cutoff,
        namespaces=_largest_namespaces(namespaces),
    )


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


def _group_by_prefix(strings: bytes, offsets: Ints) -> tuple[list[str], Ints]:
    text = np.frombuffer(strings, np.uint8)
    if len(text) < _PREFIX_BYTES:
        text = np.pad(text, (0, _PREFIX_BYTES))
    last = len(text) - _PREFIX_BYTES
    windows = np.lib.stride_tricks.sliding_window_view(text, _PREFIX_BYTES)
    heads = windows[np.minimum(offsets, last)]
    for row in np.flatnonzero(offsets > last).tolist():
        heads[row] = np.frombuffer(strings[offsets[row] :].ljust(_PREFIX_BYTES, b"\0"), np.uint8)
    heads *= np.logical_and.accumulate(heads, axis=1)  # blank what follows the name's NUL
    keys = np.zeros(len(heads), np.uint64)
    for column in heads.view(np.uint64).T:
        keys = (keys ^ (keys >> np.uint64(29)) ^ column) * np.uint64(0x9E3779B97F4A7C15)
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    prefixes = heads[first].view(f"S{_PREFIX_BYTES}").ravel().tolist()
    return [clean(prefix) for prefix in prefixes], group


def _largest_namespaces(sizes: Counter[tuple[str, str]]) -> list[Symbol]:
    ranked = sorted(sizes.items(), key=lambda item: (-item[1], item[0]))
    rest: Counter[str] = Counter()
    for (_, owner), size in ranked[_MOST_NAMESPACES:]:
        rest[owner] += size
    return [Symbol(name, owner, size) for (name, owner), size in ranked[:_MOST_NAMESPACES]] + [
        Symbol(_OTHER_NAMESPACES, owner, size) for owner, size in sorted(rest.items())
    ]
