"""Binaries that are compared as one: a pair, or the parts of a split or a merge."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from sizetrack.explain.pairing.binaries import find_renames, pair_by_name, portable_name
from sizetrack.explain.pairing.files import Copy, find_copies
from sizetrack.explain.pairing.splits import Counterpart, find_parts
from sizetrack.model.code_index import CodeIndex
from sizetrack.model.grouping import grouped
from sizetrack.model.report import BARE, Binary, Report
from sizetrack.model.siblings import Family, find_families, same_code


@dataclass(frozen=True, eq=False)
class Group:
    """One side is empty for a binary with no counterpart."""

    old: tuple[Binary, ...]
    new: tuple[Binary, ...]

    @cached_property
    def main(self) -> Binary:
        """The group goes by its largest binary, on the side where it is less split."""
        fewer = min(filter(None, (self.new, self.old)), key=len)
        return max(fewer, key=lambda binary: binary.bytes)

    @property
    def path(self) -> str:
        return self.main.path

    @property
    def binaries(self) -> tuple[Binary, ...]:
        return self.old + self.new

    @property
    def paired(self) -> bool:
        return bool(self.old and self.new)

    @property
    def renamed(self) -> bool:
        one_to_one = len(self.old) == len(self.new) == 1
        return one_to_one and portable_name(self.old[0]) != portable_name(self.new[0])

    @cached_property
    def contents(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Equal for groups that are copies of each other, in both builds."""
        return tuple(sorted(b.digest for b in self.old)), tuple(sorted(b.digest for b in self.new))

    @property
    def unchanged(self) -> bool:
        return self.contents[0] == self.contents[1]


@dataclass(frozen=True)
class Counterparts:
    """Each binary of both builds is in one group, or is one of the copies."""

    groups: list[Group]
    copies_gone: list[Copy[Binary]]
    copies_added: list[Copy[Binary]]
    old_families: dict[str, Family]
    new_families: dict[str, Family]

    @property
    def old_binaries(self) -> list[Binary]:
        return [b for group in self.groups for b in group.old] + [c.file for c in self.copies_gone]

    @property
    def new_binaries(self) -> list[Binary]:
        return [b for group in self.groups for b in group.new] + [c.file for c in self.copies_added]


def find_counterparts(old: Report, new: Report) -> Counterparts:
    if old.archive == new.archive == BARE:  # the user has paired them, whatever their names
        return Counterparts([Group(tuple(old.binaries), tuple(new.binaries))], [], [], {}, {})
    code = CodeIndex()
    families = find_families(old.binaries, code), find_families(new.binaries, code)
    named = pair_by_name(old.binaries, new.binaries, code)
    gone, copies_gone = _set_copies_aside(named.gone, [a for a, _ in named.pairs])
    added, copies_added = _set_copies_aside(named.new, [b for _, b in named.pairs])
    pairs = named.pairs + find_renames(gone, added, families, code)
    pairs += _copies_on_both_sides(pairs, copies_gone, copies_added)

    old_paired, new_paired = {a.path for a, _ in pairs}, {b.path for _, b in pairs}
    groups = [
        *(Group((a,), (b,)) for a, b in pairs),
        *(Group((a,), ()) for a in gone if a.path not in old_paired),
        *(Group((), (b,)) for b in added if b.path not in new_paired),
    ]
    forth: list[Counterpart] = [(g.old, g.new) for g in groups]
    links = [*find_parts(forth, families, code), *_repackaged(groups)]
    return Counterparts(
        _joined(groups, links),
        [copy for copy in copies_gone if copy.file.path not in old_paired],
        [copy for copy in copies_added if copy.file.path not in new_paired],
        *families,
    )


def _set_copies_aside(
    unpaired: list[Binary], paired: list[Binary]
) -> tuple[list[Binary], list[Copy[Binary]]]:
    distinct, copies = find_copies(unpaired, paired)
    unique, twins = find_copies(distinct, paired, same_code)
    return unique, copies + twins


def _copies_on_both_sides(
    pairs: list[tuple[Binary, Binary]], gone: list[Copy[Binary]], added: list[Copy[Binary]]
) -> list[tuple[Binary, Binary]]:
    """A library that is renamed takes its copies along."""
    old_copies = grouped(gone, lambda copy: copy.original.path)
    new_copies = grouped(added, lambda copy: copy.original.path)
    return [
        (first.file, second.file)
        for a, b in pairs
        for first, second in zip(
            old_copies.get(a.path, ()), new_copies.get(b.path, ()), strict=False
        )
    ]


def _repackaged(groups: list[Group]) -> Iterator[tuple[int, int]]:
    """Links the files of a bundled library that came in some files, and now comes in others."""
    orphans = [i for i, group in enumerate(groups) if not group.paired and group.main.facts.bundled]
    for indexes in grouped(orphans, lambda index: groups[index].main.facts.bundled).values():
        if any(groups[i].old for i in indexes) and any(groups[i].new for i in indexes):
            yield from ((indexes[0], index) for index in indexes[1:])


def _joined(groups: list[Group], links: list[tuple[int, int]]) -> list[Group]:
    parents = list(range(len(groups)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for first, second in links:
        parents[root(first)] = root(second)
    joined = []
    for indexes in grouped(range(len(groups)), root).values():
        old = sorted((b for index in indexes for b in groups[index].old), key=lambda b: b.path)
        new = sorted((b for index in indexes for b in groups[index].new), key=lambda b: b.path)
        joined.append(Group(tuple(old), tuple(new)))
    return joined
