"""Pair the fatbins of two counterparts: by source file, or else by their kernels."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, partial

from sizetrack.model.grouping import grouped
from sizetrack.model.report import UNNAMED_UNIT, Fatbin, Kernel

# A kernel that more fatbins than this hold, such as one of Thrust's, points to none of them.
_MOST_HOLDERS = 8


@dataclass(frozen=True, eq=False)
class Compiled:
    """A fatbin, with its kernels looked up."""

    fatbin: Fatbin
    kernels: list[Kernel]

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(kernel.name for kernel in self.kernels)

    @cached_property
    def families(self) -> frozenset[str]:
        return frozenset(kernel.family for kernel in self.kernels)

    @cached_property
    def largest_image(self) -> int:
        return max((image.expanded_bytes for image in self.fatbin.images), default=0)


Pairs = list[tuple[Compiled, Compiled]]


@dataclass(eq=False)
class FatbinMatch:
    """Mostly one fatbin on each side. A side is empty for code that came or went."""

    old: list[Compiled]
    new: list[Compiled]


def match_fatbins(old: list[Compiled], new: list[Compiled]) -> list[FatbinMatch]:
    """A source file can be split, and a device link makes one fatbin of many."""
    pairs = _pair_fatbins(old, new)
    matches = {}
    for a, b in pairs:
        matches[a] = matches[b] = FatbinMatch([a], [b])
    partners = dict(pairs) | {b: a for a, b in pairs}
    matches |= {each: FatbinMatch([each], []) for each in old if each not in partners}
    matches |= {each: FatbinMatch([], [each]) for each in new if each not in partners}
    for part, whole in (*_parts(old, new, partners), *_parts(new, old, partners)):
        kept, joined = matches[whole], matches[part]
        if kept is not joined:
            kept.old += joined.old
            kept.new += joined.new
            matches |= dict.fromkeys((*joined.old, *joined.new), kept)
    return list(dict.fromkeys(matches.values()))


def _parts(
    side: list[Compiled], others: list[Compiled], partners: dict[Compiled, Compiled]
) -> Pairs:
    """Unpaired fatbins, each with the other build's fatbin that holds most of its kernels.

    Kernels that the holder's own counterpart has too did not move: they were compiled again.
    """
    unpaired = [each for each in side if each not in partners]
    holders = defaultdict(list)
    for other in others if unpaired else ():
        stayed = partners[other].names if other in partners else frozenset()
        for name in other.names - stayed:
            holders[name, other.fatbin.relocatable].append(other)
    found = []
    for each in unpaired:
        shared: Counter[Compiled] = Counter()
        for name in sorted(each.names):
            if len(held := holders.get((name, each.fatbin.relocatable), ())) <= _MOST_HOLDERS:
                shared.update(held)
        found += [(each, o) for o, count in shared.most_common(1) if count * 2 > len(each.names)]
    return found


def _pair_fatbins(old: list[Compiled], new: list[Compiled]) -> Pairs:
    steps: list[Callable[[list[Compiled], list[Compiled]], Pairs]] = [
        partial(_equal, lambda each: (each.fatbin.unit, each.names, tuple(_stored(each)))),
        partial(_equal, lambda each: (each.fatbin.unit, each.names)),
        partial(_equal, lambda each: each.names),
        partial(_overlapping, lambda each: frozenset({each.fatbin.unit} - {UNNAMED_UNIT}), 1),
        partial(_overlapping, lambda each: each.names, _MOST_HOLDERS),
        partial(_overlapping, lambda each: each.families, _MOST_HOLDERS),
        partial(_equal, lambda each: each.families),
    ]
    pairs: Pairs = []
    for relocatable in (False, True):
        gone = [each for each in old if each.fatbin.relocatable == relocatable]
        added = [each for each in new if each.fatbin.relocatable == relocatable]
        for step in steps:
            if gone and added:
                found = step(gone, added)
                pairs += found
                taken = {each for pair in found for each in pair}
                gone = [each for each in gone if each not in taken]
                added = [each for each in added if each not in taken]
    return pairs


def _stored(compiled: Compiled) -> list[tuple[str, int]]:
    return [(image.arch, image.bytes) for image in compiled.fatbin.images]


def _equal(key: Callable[[Compiled], Hashable], old: list[Compiled], new: list[Compiled]) -> Pairs:
    """Several with one key pair up in order of size."""
    old, new = (sorted(side, key=lambda each: -each.largest_image) for side in (old, new))
    rivals = grouped(new, key)
    return [
        pair
        for value, alike in grouped(old, key).items()
        for pair in zip(alike, rivals.get(value, ()), strict=False)
    ]


def _overlapping(
    names: Callable[[Compiled], frozenset[str]],
    most_holders: int,
    old: list[Compiled],
    new: list[Compiled],
) -> Pairs:
    """Each is the other's best match, and they share most of the smaller one's names."""

    def best_matches(side: list[Compiled], others: list[Compiled]) -> dict[Compiled, Compiled]:
        holders = defaultdict(list)
        for other in others:
            for name in names(other):
                holders[name].append(other)
        best = {}
        for each in side:
            shared: Counter[Compiled] = Counter()
            for name in sorted(names(each)):
                if len(holders.get(name, ())) <= most_holders:
                    shared.update(holders.get(name, ()))
            if shared:
                size = each.largest_image
                match = max(shared, key=lambda o: (shared[o], -abs(o.largest_image - size)))
                if shared[match] * 2 > min(len(names(each)), len(names(match))):
                    best[each] = match
        return best

    forth, back = best_matches(old, new), best_matches(new, old)
    return [(a, b) for a, b in forth.items() if back.get(b) is a]
