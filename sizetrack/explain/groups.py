"""Binaries that are compared as one: a pair, or libraries that were split or merged."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from sizetrack.explain.pairing import Pairing
from sizetrack.measure.paths import short_name, stable_name
from sizetrack.measure.report import OWN, Binary

# The share of an unpaired binary's code that must turn up in another for it to have moved there.
_MOVED_SHARE = 0.3
_MOVED_SHARE_IF_NAMED_ALIKE = 0.05
_MIN_WEIGHT = 0.15  # of the binary, since only its largest symbols are listed

_Code = dict[tuple[str, str], int]  # bytes by component and by kernel family or symbol


@dataclass(frozen=True, eq=False)
class Group:
    """One side is empty for a binary with no counterpart."""

    old: tuple[Binary, ...]
    new: tuple[Binary, ...]

    @cached_property
    def path(self) -> str:
        """The group goes by its largest binary, on the side where it is less split."""
        fewer = min(filter(None, (self.new, self.old)), key=len)
        return max(fewer, key=lambda binary: binary.bytes).path

    @property
    def label(self) -> str:
        return short_name(self.path)

    @property
    def unchanged(self) -> bool:
        return sorted(b.digest for b in self.old) == sorted(b.digest for b in self.new)

    def side(self, new: bool) -> tuple[Binary, ...]:
        return self.new if new else self.old


def group_binaries(pairing: Pairing[Binary]) -> list[Group]:
    groups = [
        *(Group((old,), (new,)) for old, new in pairing.pairs),
        *(Group((old,), ()) for old in pairing.gone.unique),
        *(Group((), (new,)) for new in pairing.new.unique),
    ]
    finder = _Finder(groups)
    members = {group: [group] for group in groups}
    for group in groups:
        if not (group.old and group.new) and (home := finder.home_of(group)):
            joined = list(dict.fromkeys(members[home] + members[group]))
            members.update(dict.fromkeys(joined, joined))
    return [
        Group(
            tuple(binary for part in parts for binary in part.old),
            tuple(binary for part in parts for binary in part.new),
        )
        for group, parts in members.items()
        if parts[0] is group
    ]


class _Finder:
    def __init__(self, groups: list[Group]) -> None:
        self._groups = [group for group in groups if not group.unchanged]
        self._code: dict[int, _Code] = {}

    def home_of(self, orphan: Group) -> Group | None:
        """The group that an unpaired binary's code came from, or went to."""
        is_new = bool(orphan.new)
        (binary,) = orphan.side(is_new)
        ranked = [
            (self._kinship(binary, group, is_new), other.bytes, other.path, group)
            for group in self._groups
            for other in group.side(not is_new)
        ]
        best = max(ranked, key=lambda row: row[:3], default=None)
        return best[3] if best and best[0] else None

    def _kinship(self, binary: Binary, group: Group, is_new: bool) -> float:
        (other,) = group.side(not is_new)
        if binary.facts.bundled or other.facts.bundled:
            return float(binary.facts.bundled == other.facts.bundled)
        room = other.bytes - sum(b.bytes for b in group.side(is_new))
        if room < binary.bytes * _MOVED_SHARE_IF_NAMED_ALIKE:
            return 0
        alike = _named_alike(binary.name, other.name)
        code, theirs = self._code_of(binary), self._code_of(other)
        if not code or not theirs:
            return _MOVED_SHARE if alike and room >= binary.bytes * _MOVED_SHARE else 0
        # Code that the group has on both sides (Thrust, the C++ library) proves nothing.
        kept = next((self._code_of(b) for b in group.side(is_new)), {})
        moved = {key: code[key] for key in code.keys() & theirs.keys() if key not in kept}
        # Neither does a library that two unrelated binaries both link in.
        own_moved = sum(size for (owner, _), size in moved.items() if owner == OWN)
        own = sum(size for (owner, _), size in code.items() if owner == OWN)
        share = own_moved / max(own, 1)
        if alike:
            share = max(share, sum(moved.values()) / max(sum(code.values()), 1))
            return 1 + share if share >= _MOVED_SHARE_IF_NAMED_ALIKE else 0
        weight = sum(cell.bytes for cell in binary.cells if cell.role in ("gpu", "host"))
        return share if share >= _MOVED_SHARE and own_moved >= weight * _MIN_WEIGHT else 0

    def _code_of(self, binary: Binary) -> _Code:
        if id(binary) not in self._code:
            code = self._code[id(binary)] = defaultdict(int)
            if binary.detail:
                for kernel in binary.detail.kernels:
                    code[kernel.component, kernel.family] += kernel.bytes
                for symbol in binary.detail.symbols:
                    code[symbol.component, symbol.name] += symbol.bytes
        return self._code[id(binary)]


def _named_alike(first: str, second: str) -> bool:
    short, long = sorted((stable_name(name).partition(".")[0] for name in (first, second)), key=len)
    return long.startswith((f"{short}_", f"{short}-"))
