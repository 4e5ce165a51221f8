"""Host code and data by symbol: components, namespaces and the largest symbols."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from sizetrack.measure import names
from sizetrack.measure.blob import c_string
from sizetrack.measure.bounds import MAX_SYMBOL_LENGTH
from sizetrack.measure.bundled import Bundle
from sizetrack.measure.curve import Curve, Ints
from sizetrack.measure.languages import rust
from sizetrack.measure.layout import SymbolTable
from sizetrack.measure.report import HOST, OTHER_NAMESPACES, Cell, Namespace, Symbol
from sizetrack.measure.signatures import Signatures
from sizetrack.text import clean

MOST_SYMBOLS = 4000
_MOST_NAMESPACES = 400
# Symbols are classified by their first bytes: there are far fewer prefixes than symbols.
_PREFIX_BYTES = 32
# Less than this is a project's own helper that happens to be named like the library.
_MIN_LIBRARY_BYTES = 4096

NamespaceSizes = Counter[tuple[str, str, str]]  # by name, component and language


@dataclass(frozen=True)
class HostCode:
    cells: list[Cell] = field(default_factory=list)
    symbols: list[Symbol] = field(default_factory=list)
    cutoff: int = 0
    namespaces: NamespaceSizes = field(default_factory=Counter)


@dataclass(frozen=True)
class _Symbols:
    """Disjoint symbols, as columns. `group` indexes `prefixes` and `examples`."""

    strings: bytes
    name_offsets: Ints
    sizes: Ints
    group: Ints
    prefixes: list[str]
    examples: Ints  # where one whole name of each group starts

    def name_at(self, offset: int) -> bytes:
        return c_string(self.strings, offset, MAX_SYMBOL_LENGTH)

    def by_group(self, column: Ints) -> list[int]:
        sums: list[int] = np.bincount(self.group, column).astype(np.int64).tolist()
        return sums


def read_host_code(
    table: SymbolTable | None,
    spans: list[tuple[int, int]],
    curve: Curve,
    bundle: Bundle,
    dynamic: set[str],
    signatures: Signatures,
) -> HostCode:
    """`spans` are the host's ranges. Libraries in `dynamic` are called, not linked in."""
    if table is None or not spans:
        return HostCode()
    offsets, sizes, name_offsets = _disjoint(table, spans)
    if not len(offsets):
        return HostCode()
    prefixes, first, group = _group_by_prefix(table.strings, name_offsets)
    symbols = _Symbols(table.strings, name_offsets, sizes, group, prefixes, name_offsets[first])
    group_bytes = symbols.by_group(sizes)
    in_rust, crates = _rust_crates(symbols, group_bytes)
    others = [index for index in range(len(prefixes)) if index not in in_rust]

    owners = [bundle.owner] * len(prefixes)
    if not bundle.known:
        found = signatures.of_symbols([prefixes[index] for index in others])
        libraries = {index: name for index, name in zip(others, found, strict=True) if name}
        for index in _linked_in(libraries, group_bytes, dynamic):
            owners[index] = libraries[index]

    installed: Counter[str] = Counter()
    download: Counter[str] = Counter()
    packed = symbols.by_group(curve.between(offsets, sizes))
    for owner, size, packed_size in zip(owners, group_bytes, packed, strict=True):
        installed[owner] += size
        download[owner] += packed_size
    namespaces = Counter({(clean(c), bundle.owner, "rust"): size for c, size in crates.items()})
    for index in others:
        namespaces[_namespace(symbols, index), owners[index], ""] += group_bytes[index]
    cells = [
        Cell("host", HOST, name, installed[name], download[name]) for name in sorted(installed)
    ]
    return HostCode(cells, *_largest_symbols(symbols, owners), namespaces)


def list_namespaces(
    host: HostCode, go_modules: Counter[str], owner: str
) -> tuple[list[Namespace], int]:
    """The largest, and the size up to which one may be unlisted."""
    sizes = host.namespaces.copy()
    sizes[names.GLOBAL, owner, ""] -= go_modules.total()  # where Go's symbols, if any, were counted
    sizes.update({(module, owner, "go"): size for module, size in go_modules.items()})
    ranked = sorted((+sizes).items(), key=lambda item: (-item[1], item[0]))
    listed, unlisted = ranked[:_MOST_NAMESPACES], ranked[_MOST_NAMESPACES:]
    rest: NamespaceSizes = Counter()
    for (_, component, _), size in unlisted:
        rest[OTHER_NAMESPACES, component, ""] += size
    namespaces = [
        Namespace(name, component, size, language)
        for (name, component, language), size in (*listed, *sorted(rest.items()))
    ]
    return namespaces, unlisted[0][1] if unlisted else 0


def _namespace(symbols: _Symbols, group: int) -> str:
    prefix = symbols.prefixes[group]
    found = names.namespace(prefix)
    if len(prefix) == _PREFIX_BYTES and prefix.endswith(found.removesuffix("::")):  # cut short
        return names.namespace(clean(symbols.name_at(int(symbols.examples[group]))))
    return found


def _linked_in(libraries: dict[int, str], sizes: list[int], dynamic: set[str]) -> list[int]:
    """The groups whose library is really there."""
    found: Counter[str] = Counter()
    for index, library in libraries.items():
        found[library] += sizes[index]
    linked = {name for name, size in found.items() if size >= _MIN_LIBRARY_BYTES} - dynamic
    return [index for index, library in libraries.items() if library in linked]


def _rust_crates(symbols: _Symbols, group_bytes: list[int]) -> tuple[set[int], Counter[str]]:
    """The groups that are Rust, and their bytes by crate."""
    crates: Counter[str] = Counter()
    if not any(prefix.startswith(rust.RUNTIME_PREFIXES) for prefix in symbols.prefixes):
        return set(), crates
    groups, unsettled = set(), np.zeros(len(symbols.prefixes), bool)
    for index, offset in enumerate(symbols.examples.tolist()):
        if rust.is_symbol(symbols.strings, offset):
            groups.add(index)
            if crate := rust.crate_of(symbols.prefixes[index]):
                crates[crate] += group_bytes[index]
            else:
                unsettled[index] = True
    rest = unsettled[symbols.group]
    offsets, sizes = symbols.name_offsets[rest].tolist(), symbols.sizes[rest].tolist()
    for offset, size in zip(offsets, sizes, strict=True):
        crate = rust.crate_of(symbols.name_at(offset).decode("latin-1"))
        crates[crate or rust.STANDARD_LIBRARY] += size
    return groups, crates


def _largest_symbols(symbols: _Symbols, owners: list[str]) -> tuple[list[Symbol], int]:
    sizes, cutoff = symbols.sizes, 0
    if len(sizes) > MOST_SYMBOLS:
        cutoff = int(np.partition(sizes, -MOST_SYMBOLS - 1)[-MOST_SYMBOLS - 1])
    kept = sizes > cutoff
    columns = (column[kept].tolist() for column in (symbols.name_offsets, symbols.group, sizes))
    largest = [
        Symbol(names.mask(clean(symbols.name_at(offset))), owners[group], size)
        for offset, group, size in zip(*columns, strict=True)
    ]
    return sorted(largest, key=lambda symbol: symbol.name), cutoff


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


def _group_by_prefix(strings: bytes, offsets: Ints) -> tuple[list[str], Ints, Ints]:
    """The prefixes, the first symbol that has each, and each symbol's prefix."""
    text = np.frombuffer(strings, np.uint8)
    if len(text) < _PREFIX_BYTES:
        text = np.pad(text, (0, _PREFIX_BYTES))
    last = len(text) - _PREFIX_BYTES
    windows = np.lib.stride_tricks.sliding_window_view(text, _PREFIX_BYTES)
    heads = windows[np.minimum(offsets, last)]
    for row in np.flatnonzero(offsets > last).tolist():
        heads[row] = np.frombuffer(strings[offsets[row] :].ljust(_PREFIX_BYTES, b"\0"), np.uint8)
    short = np.flatnonzero(~heads.all(axis=1))
    heads[short] *= np.logical_and.accumulate(heads[short], axis=1)  # blank what follows the NUL
    keys = np.zeros(len(heads), np.uint64)
    for column in heads.view(np.uint64).T:
        keys = (keys ^ (keys >> np.uint64(29)) ^ column) * np.uint64(0x9E3779B97F4A7C15)
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    prefixes = heads[first].view(f"S{_PREFIX_BYTES}").ravel().tolist()
    return [clean(prefix) for prefix in prefixes], first, group
