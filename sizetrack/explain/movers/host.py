"""The crates, packages, namespaces, symbols and sections behind a change in host code."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from sizetrack.explain.analysers import Analysers
from sizetrack.explain.causes.owners import Owners
from sizetrack.explain.ledger import Account
from sizetrack.explain.movers.gpu import details
from sizetrack.explain.pairing.groups import Group
from sizetrack.model.comparison import Row
from sizetrack.model.generators import CYTHON, GENERATOR, is_cython_support
from sizetrack.model.names import mask, namespace
from sizetrack.model.report import OTHER_NAMESPACES, OWN, Binary, Trace
from sizetrack.model.signatures import load_signatures

ADDED, REMOVED, AT_LEAST = "added", "removed", "at least"

# Sections whose bytes go to other causes.
_NOT_HOST_CODE = re.compile(
    r"fatb|__nv_rel|\.hip_fat|debug|DWARF|\.gdb_index|\.stab|(?<!sh)strtab|symtab|\.dynsym|\.dynstr"
    r"|,symbols|,strings|\[(padding|symbol)"
)
# Parts that add up to more than this of their whole are not parts of it.
_SLACK = 1.25
_CYTHON_SUPPORT = f"{CYTHON}'s support code"

K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class Scope:
    """A namespace, crate or module, and how it changed."""

    name: str
    language: str
    delta: int
    note: str = ""


@dataclass(frozen=True)
class HostMovers:
    """`account` is a `host_code` cause."""

    account: Account
    analysers: Analysers

    @cached_property
    def scopes(self) -> list[Scope]:
        """Largest first."""
        sizes: Counter[tuple[str, str]] = Counter()
        notes: dict[tuple[str, str], str] = {}
        for group in self.account.groups:
            for key, delta, note in self._scopes_of(group):
                sizes[key] += delta
                notes[key] = note if notes.get(key, note) == note else ""
        scopes = [Scope(*key, delta, notes[key]) for key, delta in sizes.items() if delta]
        return sorted(scopes, key=lambda scope: (-abs(scope.delta), scope.name))

    @cached_property
    def symbols(self) -> list[Row]:
        """Still mangled."""
        sizes: Counter[str] = Counter()
        notes = {}
        for group in self.account.groups:
            if self._symbols_compare(group):
                for name, delta, note in self._symbols_of(group):
                    sizes[name] += delta
                    notes[name] = note
        return [Row(name, delta, note=notes[name]) for name, delta in sizes.items()]

    @cached_property
    def sections(self) -> list[Row]:
        """Largest first. Empty unless the cause is all that changed in those sections."""
        sizes: Counter[str] = Counter()
        for group in self.account.groups:
            if len({binary.format for binary in group.binaries}) > 1:
                return []
            for sign, binaries in ((-1, group.old), (1, group.new)):
                for name, size in (row for b in binaries for row in b.sections.items()):
                    if not _NOT_HOST_CODE.search(name):
                        sizes[name] += sign * size.bytes
        whole = self.account.change.installed
        if abs(sizes.total() - whole) > abs(whole) * (_SLACK - 1):
            return []
        return sorted((Row(*row) for row in sizes.items()), key=lambda row: -abs(row.delta))

    @cached_property
    def traces(self) -> list[Trace]:
        """Names that came into binaries that grew, or left those that shrank; commonest first."""
        return self._traces(are_along=True)

    @cached_property
    def opposed_traces(self) -> list[Trace]:
        """Those that went the other way."""
        return self._traces(are_along=False)

    def _traces(self, are_along: bool) -> list[Trace]:
        found: Counter[tuple[str, str]] = Counter()
        for group, delta in self._deltas.items():
            if delta * self.account.change.installed > 0 and self._have_traces(group):
                here, there = (
                    (group.new, group.old) if (delta > 0) == are_along else (group.old, group.new)
                )
                absent = _traces_of(here).keys() - _traces_of(there).keys() - _called_by(here)
                if not any(kind == GENERATOR for _, kind in _traces_of(there)):
                    absent -= {key for key in absent if key[1] == GENERATOR}  # never looked for
                # The path of its own sources shows only how it was built.
                absent -= {key for key in absent if key[0].lower() in group.main.name.lower()}
                found.update(
                    {key: count for key, count in _traces_of(here).items() if key in absent}
                )
        return [Trace(name, kind, count) for (name, kind), count in found.most_common()]

    @cached_property
    def _deltas(self) -> dict[Group, int]:
        by_group = self.account.by(lambda entry: entry.group, "installed")
        return {group: delta for group, delta in by_group if group}

    def _have_traces(self, group: Group) -> bool:
        listed = all(b.detail and b.detail.traces is not None for b in group.binaries)
        return listed and self.analysers.same and len({b.format for b in group.binaries}) == 1

    def _symbols_compare(self, group: Group) -> bool:
        if not all(b.detail for b in group.binaries) or len({b.format for b in group.binaries}) > 1:
            return False
        owners = Owners(group, self.analysers)
        if owners.have_symbols or not owners.are_stripped:
            return owners.have_symbols
        # Only exported symbols are left, and a build can hide or export them at no cost in code.
        named = sum(
            sign * namespace.bytes
            for sign, _, detail in details(group)
            for namespace in detail.namespaces
            if namespace.language != "go"
        )
        return 0 <= named / (self._deltas[group] or 1) <= _SLACK

    def _scopes_of(self, group: Group) -> Iterator[tuple[tuple[str, str], int, str]]:
        if not all(binary.detail for binary in group.binaries):
            return
        by_symbols, in_go = self._symbols_compare(group), _both_list_go(group)
        owners = Owners(group, self.analysers)
        sides: dict[int, Counter[tuple[str, str]]] = {-1: Counter(), 1: Counter()}
        cutoffs = {-1: 0, 1: 0}
        for sign, binary, detail in details(group):
            listed = [row for row in detail.namespaces if row.name != OTHER_NAMESPACES]
            if len(listed) < len(detail.namespaces):
                cutoff = detail.namespace_cutoff or min((row.bytes for row in listed), default=0)
                cutoffs[sign] = max(cutoffs[sign], cutoff)
            for row in listed:
                if row.language and not self.analysers.same:
                    return  # analyser 1 knew neither Rust nor Go
                ours = owners.of_host(binary, row.component) == self.account.subject
                if ours and (in_go if row.language == "go" else by_symbols):
                    sides[sign][row.name, row.language] += row.bytes
            if by_symbols and owners.of_host(binary, OWN) == self.account.subject:
                for symbol in (s for s in detail.symbols if is_cython_support(s.name)):
                    if sides[sign][home := (namespace(symbol.name), "")] >= symbol.bytes:
                        sides[sign][home] -= symbol.bytes
                        sides[sign][_CYTHON_SUPPORT, ""] += symbol.bytes
        yield from _changes({sign: +side for sign, side in sides.items()}, cutoffs)

    def _symbols_of(self, group: Group) -> Iterator[tuple[str, int, str]]:
        owners = Owners(group, self.analysers)
        sides: dict[int, Counter[str]] = {-1: Counter(), 1: Counter()}
        cutoffs = {-1: 0, 1: 0}
        for sign, binary, detail in details(group):
            cutoffs[sign] = max(cutoffs[sign], detail.symbol_cutoff)
            ours = {
                c for c in binary.components if owners.of_host(binary, c) == self.account.subject
            }
            masked_today = detail.fatbins is not None
            for symbol in detail.symbols:
                if symbol.component in ours:
                    sides[sign][symbol.name if masked_today else mask(symbol.name)] += symbol.bytes
        return _changes(sides, cutoffs)


def _changes(sides: dict[int, Counter[K]], cutoffs: dict[int, int]) -> Iterator[tuple[K, int, str]]:
    """Unlisted is not absent: a name may lie just under the other build's cut-off."""
    for key in {key for key, _ in sides[-1].items() ^ sides[1].items()}:
        old, new = sides[-1][key], sides[1][key]
        sign = 1 if new else -1
        if old and new:
            yield key, new - old, ""
        elif not cutoffs[-sign]:
            yield key, new - old, ADDED if new else REMOVED
        elif old + new > 2 * cutoffs[-sign]:
            yield key, sign * (old + new - cutoffs[-sign]), AT_LEAST


def _both_list_go(group: Group) -> bool:
    """The functions of Go before 1.16 are not read, and that is not their absence."""
    listed = {
        sign for sign, _, d in details(group) if any(n.language == "go" for n in d.namespaces)
    }
    return len(listed) == 2


def _traces_of(binaries: tuple[Binary, ...]) -> dict[tuple[str, str], int]:
    return {
        (trace.name, trace.kind): trace.count
        for binary in binaries
        for trace in (binary.detail and binary.detail.traces) or ()
    }


def _called_by(binaries: tuple[Binary, ...]) -> set[tuple[str, str]]:
    """A binary names the libraries that it calls, too."""
    return {
        (load_signatures().of_file(name), "library") for b in binaries for name in b.facts.needed
    }
