"""What lies behind a cause: binaries, arch by component, units, kernel families and symbols."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from heapq import nsmallest
from typing import Any

from msgspec import structs

from sizetrack.explain.binary_causes import ANYONE
from sizetrack.explain.comparison import Evidence, Row
from sizetrack.explain.groups import Group
from sizetrack.explain.ledger import Account, Entry
from sizetrack.measure.names import demangle
from sizetrack.measure.report import UNNAMED_UNIT, Binary, Detail
from sizetrack.text import count_of

_MOST_ROWS = 12
_WITH_CODE = (
    "component_added",
    "component_removed",
    "file_added",
    "file_removed",
    "arch_added",
    "arch_removed",
    "gpu_code",
)

Cells = set[tuple[str, str]]  # arch and component
Families = dict[tuple[str, str], dict[str, list[int]]]  # by cell and family: bytes and kernels


class Witness:
    """Gathers evidence, and keeps what it has added up: many causes ask about the same kernels."""

    def __init__(self) -> None:
        self._families: dict[int, Families] = {}

    def evidence(self, account: Account) -> list[Evidence]:
        inside = [entry for entry in account.entries if entry.group]
        outside = [entry for entry in account.entries if not entry.group]
        tables = [
            _table("binaries", "Binaries", _summed((e.where, e) for e in inside)),
            _table("files", "Files", _summed((e.where, e) for e in outside)),
        ]
        if account.kind in (*_WITH_CODE, "gpu_compression"):
            named = ((" · ".join(filter(None, (e.arch, e.component))), e) for e in inside)
            tables.append(_table("cells", "Arch by component", _summed(named)))
        cells: dict[Group, Cells] = defaultdict(set)
        for entry in inside:
            if entry.group and all(b.detail for b in (*entry.group.old, *entry.group.new)):
                cells[entry.group].add((entry.arch, entry.component))
        if account.kind in _WITH_CODE:
            tables.append(_table("units", "Source files", _units(cells)))
            tables.append(
                _table("kernel_families", "Kernel families", self._kernels(cells), "expanded")
            )
        elif account.kind == "host_code":
            tables.append(_table("namespaces", "Namespaces", _namespaces(cells, account.subject)))
            symbols = _table("symbols", "Symbols", _symbols(cells, account.subject))
            readable = [structs.replace(row, name=demangle(row.name)) for row in symbols.rows]
            tables.append(structs.replace(symbols, rows=readable))
        return [table for table in tables if table.rows]

    def _kernels(self, cells: dict[Group, Cells]) -> list[Row]:
        sizes: Counter[str] = Counter()
        counts: Counter[str] = Counter()
        for group, wanted in cells.items():
            for sign, binary, _ in _details(group):
                on_any_arch: Counter[str] = Counter()
                for cell, families in self._families_of(binary).items():
                    if _is_wanted(*cell, wanted):
                        for family, (size, count) in families.items():
                            sizes[family] += sign * size
                            on_any_arch[family] = max(on_any_arch[family], count)
                counts.update({family: sign * count for family, count in on_any_arch.items()})
        return [Row(name, size, note=_instantiations(counts[name])) for name, size in sizes.items()]

    def _families_of(self, binary: Binary) -> Families:
        if id(binary) not in self._families:
            alike = defaultdict(list)
            for kernel in binary.detail.kernels if binary.detail else ():
                alike[kernel.component, kernel.family, tuple(kernel.archs)].append(
                    kernel.archs.values()
                )
            found: Families = defaultdict(lambda: defaultdict(lambda: [0, 0]))
            for (component, family, archs), rows in alike.items():
                for arch, sizes in zip(archs, zip(*rows, strict=True), strict=True):
                    total = found[arch, component][family]
                    total[0] += sum(sizes)
                    total[1] += len(sizes)
            self._families[id(binary)] = found
        return self._families[id(binary)]


def _table(kind: Any, title: str, rows: Iterable[Row], size: Any = "installed") -> Evidence:
    moved = [row for row in rows if row.delta or row.download_delta]
    largest = nsmallest(
        _MOST_ROWS,
        moved,
        key=lambda row: (-max(abs(row.delta), abs(row.download_delta or 0)), row.name),
    )
    return Evidence(kind, title, size, largest, max(len(moved) - _MOST_ROWS, 0))


def _summed(entries: Iterable[tuple[str, Entry]]) -> list[Row]:
    by_name = defaultdict(list)
    for name, entry in entries:
        by_name[name].append(entry)
    rows = []
    for name, same in by_name.items():
        installed = sum(entry.installed for entry in same)
        largest = max(same, key=lambda entry: abs(entry.installed))
        noted = sum(entry.installed for entry in same if entry.note == largest.note)
        note = largest.note if abs(installed - noted) * 4 <= abs(installed) else ""
        rows.append(Row(name, installed, sum(entry.download for entry in same), note))
    return rows


def _details(group: Group) -> Iterator[tuple[int, Binary, Detail]]:
    for sign, binaries in ((-1, group.old), (1, group.new)):
        for binary in binaries:
            if binary.detail:
                yield sign, binary, binary.detail


def _is_wanted(arch: str, component: str, cells: Cells) -> bool:
    return (arch, component) in cells or (arch, ANYONE) in cells


def _instantiations(count: int) -> str:
    return f"{'+' * (count > 0)}{count_of(count, 'instantiation')}" if count else ""


def _same_stripping(group: Group) -> bool:
    return len({binary.facts.stripped for binary in (*group.old, *group.new)}) == 1


def _units(cells: dict[Group, Cells]) -> list[Row]:
    sizes: Counter[str] = Counter()
    for group, wanted in cells.items():
        sides: dict[int, Counter[str]] = {-1: Counter(), 1: Counter()}
        for sign, _, detail in _details(group):
            for unit in detail.units:
                for arch, size in unit.archs.items():
                    if _is_wanted(arch, unit.component, wanted):
                        sides[sign][unit.name] += size
        # Stripping takes the names away, which would look like units that were removed.
        if _same_stripping(group) or not (sides[-1] and sides[1]):
            sizes.update(sides[1])
            sizes.subtract(sides[-1])
    rows = [Row(name, size) for name, size in sizes.items()]
    return rows if sizes.keys() - {UNNAMED_UNIT} else []


def _namespaces(groups: Iterable[Group], owner: str) -> list[Row]:
    sizes: Counter[str] = Counter()
    for group in filter(_same_stripping, groups):
        for sign, _, detail in _details(group):
            for namespace in detail.namespaces:
                if owner in (namespace.component, ANYONE):
                    sizes[namespace.name] += sign * namespace.bytes
    return [Row(name, size) for name, size in sizes.items()]


def _symbols(groups: Iterable[Group], owner: str) -> list[Row]:
    rows = []
    for group in filter(_same_stripping, groups):
        sides: dict[int, dict[str, int]] = {-1: defaultdict(int), 1: defaultdict(int)}
        cutoffs = {-1: 0, 1: 0}
        for sign, _, detail in _details(group):
            cutoffs[sign] = max(cutoffs[sign], detail.symbol_cutoff)
            for symbol in [s for s in detail.symbols if owner in (s.component, ANYONE)]:
                sides[sign][symbol.name] += symbol.bytes
        for name in {name for name, _ in sides[-1].items() ^ sides[1].items()}:
            old, new = sides[-1][name], sides[1][name]
            if old and new:
                rows.append(Row(name, new - old))
                continue
            # Unlisted is not absent: it may lie just under the other build's cut-off.
            sign = 1 if new else -1
            if not cutoffs[-sign]:
                rows.append(Row(name, new - old, note="added" if new else "removed"))
            elif old + new > 2 * cutoffs[-sign]:
                rows.append(Row(name, sign * (old + new - cutoffs[-sign]), note="at least"))
    return rows
