"""Whether two binaries hold the same code, judged by the names of their kernels and symbols."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sizetrack.model.names import family, mask
from sizetrack.model.report import OWN, Binary

# What compilers, standard libraries and binding generators put into anybody's binary.
_BOILERPLATE = re.compile(
    r"_Z[A-Z]{0,4}?(St|S[absiod]|9__gnu_cxx|8pybind11|8nanobind|4core|5alloc|3std|4pyo3)"
    r"|__[Pp]yx_(?!p[fw]_|f_|pymod)|(main|_start|_init|_fini)$|SWIG|__cuda"
)
# A symbol this far above the other binary's cut-off would have been listed there.
_CUTOFF_MARGIN = 1.25
# Fewer names prove nothing, unless they are much of the binary.
ENOUGH_NAMES, _ENOUGH_SHARE = 20, 0.15
# A name that more binaries than this hold does not point to any of them.
_MOST_HOLDERS = 16
_MOST_CANDIDATES = 4
_SAMPLE = 2000

Weights = dict[str, int]  # bytes by name


@dataclass(frozen=True)
class _Names:
    kernels: Weights
    symbols: Weights
    linked_in: frozenset[str]  # those of either kind that belong to a linked-in library
    all: frozenset[str]


class CodeIndex:
    """Keeps each binary's names, because it is compared with several others."""

    def __init__(self) -> None:
        self._names: dict[int, _Names] = {}
        self._families: dict[int, set[str]] = {}

    def families(self, binary: Binary) -> set[str]:
        """Its names without their arguments."""
        if id(binary) not in self._families:
            kernels = binary.detail.kernels if binary.detail else ()
            symbols = self._names_of(binary).symbols
            self._families[id(binary)] = {k.family for k in kernels} | set(map(family, symbols))
        return self._families[id(binary)]

    def names(self, binary: Binary) -> frozenset[str]:
        return self._names_of(binary).all

    def sizes(self, binary: Binary) -> Weights:
        names = self._names_of(binary)
        return names.symbols | names.kernels

    def telling(self, binary: Binary, others: Sequence[Binary], libraries: bool = False) -> Weights:
        """A sample of the names that the others would list if they held them; none if too few.

        Two unrelated binaries can link in the same library, so that counts only if asked for.
        """
        if not all(other.detail for other in others):
            return {}
        names = self._names_of(binary)

        def sample(weights: Weights, floor: float) -> Weights:
            left_out = () if libraries else names.linked_in
            rows = [row for row in weights.items() if row[1] > floor and row[0] not in left_out]
            step = len(rows) // _SAMPLE + 1
            return {name: size * step for name, size in rows[::step]}

        found = sample(names.kernels, -1)
        if all(other.facts.stripped == binary.facts.stripped for other in others):
            cutoff = max(other.detail.symbol_cutoff for other in others if other.detail)
            found |= sample(names.symbols, cutoff * _CUTOFF_MARGIN)
        code = sum(cell.bytes for cell in binary.cells if cell.role in ("gpu", "host"))
        enough = len(found) >= ENOUGH_NAMES or sum(found.values()) >= code * _ENOUGH_SHARE
        return found if enough else {}

    def likeness(self, first: Binary, second: Binary) -> float | None:
        """The smaller of the shares of each one's code that the other holds; None if unknown."""
        ours, theirs = self.telling(first, [second]), self.telling(second, [first])
        if not (ours and theirs):
            return None
        return min(share_in(ours, self.names(second)), share_in(theirs, self.names(first)))

    def family_likeness(self, first: Binary, second: Binary) -> float:
        """Likewise, without the template arguments, which drift between versions."""

        def share(binary: Binary, other: Binary) -> float:
            telling, families = self.telling(binary, [other]), self.families(other)
            return share_in(telling, {name for name in telling if family(name) in families})

        return min(share(first, second), share(second, first))

    def common(self, binaries: Sequence[Binary]) -> set[str]:
        """The names that several of these hold: their runtime, or a header library."""
        seen: set[str] = set()
        repeated: set[str] = set()
        for binary in {binary.digest: binary for binary in binaries}.values():
            repeated |= seen & self.names(binary)
            seen |= self.names(binary)
        return repeated

    def candidates(self, binaries: list[Binary], others: list[Binary]) -> list[list[Binary]]:
        """For each binary, the few others that hold most of its names."""
        if not (binaries and others):
            return [[] for _ in binaries]
        samples = [
            self.telling(binary, [binary]) | self.telling(binary, [binary], libraries=True)
            for binary in binaries
        ]
        sought = set[str]().union(*samples)
        holders = defaultdict(list)
        for index, other in enumerate(others):
            for name in self.names(other) & sought:
                holders[name].append(index)
        found = []
        for sample in samples:
            held = (holders.get(name, ()) for name in sample)
            votes = Counter(index for each in held if len(each) <= _MOST_HOLDERS for index in each)
            ranked = sorted(votes, key=lambda index: (-votes[index], others[index].path))
            found.append([others[index] for index in ranked[:_MOST_CANDIDATES]])
        return found

    def _names_of(self, binary: Binary) -> _Names:
        if id(binary) not in self._names:
            self._names[id(binary)] = _read_names(binary)
        return self._names[id(binary)]


def stripped_likeness(first: Binary, second: Binary) -> float:
    """The share of their Go modules, crates and namespaces that two stripped binaries share."""
    ours, theirs = _surviving_names(first), _surviving_names(second)
    if min(len(ours), len(theirs)) < ENOUGH_NAMES:
        return 0
    return len(ours & theirs) / len(ours | theirs)


def _surviving_names(binary: Binary) -> set[str]:
    if binary.detail is None:
        return set()
    modules = {n.name for n in binary.detail.namespaces if n.language == "go" and "." in n.name}
    return modules | {trace.name for trace in binary.detail.traces or ()}


def share_in(weights: Weights, names: Collection[str]) -> float:
    found = sum(size for name, size in weights.items() if name in names)
    return found / max(sum(weights.values()), 1)


def _read_names(binary: Binary) -> _Names:
    kernels: Weights = defaultdict(int)
    symbols: Weights = defaultdict(int)
    linked_in = set()
    if detail := binary.detail:
        masked_today = detail.fatbins is not None
        for weights, rows in ((kernels, detail.kernels), (symbols, detail.symbols)):
            for row in rows:
                name = row.name if masked_today else mask(row.name)
                # A kernel's host stub has the kernel's name, and is no second witness.
                if not _BOILERPLATE.match(name) and (weights is kernels or name not in kernels):
                    weights[name] += row.bytes
                    if row.component not in (OWN, binary.facts.bundled):
                        linked_in.add(name)
    return _Names(kernels, symbols, frozenset(linked_in), frozenset((*kernels, *symbols)))
