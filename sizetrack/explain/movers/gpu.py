"""The source files and kernel families behind a change in GPU code."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from sizetrack.explain.analysers import Analysers
from sizetrack.explain.causes.owners import Owners
from sizetrack.explain.ledger import Account
from sizetrack.explain.pairing.groups import Group
from sizetrack.model.comparison import Row
from sizetrack.model.report import UNNAMED_UNIT, Binary, Detail
from sizetrack.text import count_of

Families = dict[tuple[str, str], dict[str, list[int]]]  # by arch and component: bytes and kernels
Wanted = Callable[[str, str], bool]  # whether an arch and a component are part of the cause


class GpuMovers:
    """Keeps what it has added up: many causes ask about the same kernels."""

    def __init__(self, analysers: Analysers) -> None:
        self._analysers = analysers
        self._families: dict[int, Families] = {}

    def units(self, account: Account) -> list[Row]:
        """In installed bytes. Empty where the binaries do not name their source files."""
        sizes: Counter[str] = Counter()
        by_image = {entry.group for entry in account.entries if entry.unit}
        for entry in account.entries:
            sizes[entry.unit] += entry.change.installed
        if account.kind not in ("gpu_compression", "gpu_debug_info"):
            for group, wanted in self._cells(account):
                # Stripping takes the names away, which would look like files that were removed.
                if group not in by_image and len({b.facts.stripped for b in group.binaries}) == 1:
                    sizes.update(_unit_changes(group, wanted))
        return [Row(name, size) for name, size in sizes.items() if name not in ("", UNNAMED_UNIT)]

    def kernel_families(self, account: Account) -> list[Row]:
        """In expanded bytes."""
        sizes: Counter[str] = Counter()
        counts: Counter[str] = Counter()
        for group, wanted in self._cells(account):
            for sign, binary, _ in details(group):
                on_any_arch: Counter[str] = Counter()
                for cell, families in self._families_of(binary).items():
                    if wanted(*cell):
                        for family, (size, count) in families.items():
                            sizes[family] += sign * size
                            on_any_arch[family] = max(on_any_arch[family], count)
                counts.update({family: sign * count for family, count in on_any_arch.items()})
        return [Row(name, size, note=_instantiations(counts[name])) for name, size in sizes.items()]

    def kernel_count_change(self, account: Account) -> int:
        """On the arch that has most, in the binary whose count moved most."""
        changes = []
        for group, wanted in self._cells(account):
            counts: dict[int, Counter[str]] = {-1: Counter(), 1: Counter()}
            for sign, binary, _ in details(group):
                for (arch, component), families in self._families_of(binary).items():
                    if wanted(arch, component):
                        counts[sign][arch] += sum(count for _, count in families.values())
            changes.append(max(counts[1].values(), default=0) - max(counts[-1].values(), default=0))
        return max(changes, key=abs, default=0)

    def _cells(self, account: Account) -> Iterator[tuple[Group, Wanted]]:
        cells: dict[Group, set[tuple[str, str]]] = defaultdict(set)
        for entry in account.entries:
            if entry.group:
                cells[entry.group].add((entry.arch, entry.component))
        for group, named in cells.items():
            if all(b.detail for b in group.binaries) and any(b.gpu_archs for b in group.binaries):
                yield group, self._among(named, group)

    def _among(self, cells: set[tuple[str, str]], group: Group) -> Wanted:
        if not group.paired:
            return lambda arch, component: (arch, component) in cells
        owners = Owners(group, self._analysers)
        return lambda arch, component: (arch, owners.of(component)) in cells

    def _families_of(self, binary: Binary) -> Families:
        if id(binary) not in self._families:
            alike = defaultdict(list)
            for kernel in binary.detail.kernels if binary.detail else ():
                key = kernel.component, kernel.family, tuple(kernel.archs)
                alike[key].append(kernel.archs.values())
            found: Families = defaultdict(lambda: defaultdict(lambda: [0, 0]))
            for (component, family, archs), rows in alike.items():
                for arch, sizes in zip(archs, zip(*rows, strict=True), strict=True):
                    total = found[arch, component][family]
                    total[0] += sum(sizes)
                    total[1] += len(sizes)
            self._families[id(binary)] = found
        return self._families[id(binary)]


def details(group: Group) -> Iterator[tuple[int, Binary, Detail]]:
    """Each binary that has its detail, with -1 if it is old and 1 if it is new."""
    for sign, binaries in ((-1, group.old), (1, group.new)):
        for binary in binaries:
            if binary.detail:
                yield sign, binary, binary.detail


def _unit_changes(group: Group, wanted: Wanted) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for sign, _, detail in details(group):
        for unit in detail.units:
            for arch, size in unit.archs.items():
                if wanted(arch, unit.component):
                    sizes[unit.name] += sign * size
    return sizes


def _instantiations(count: int) -> str:
    if not count:
        return ""
    return f"{'+' if count > 0 else ''}{count_of(count, 'instantiation')}"
