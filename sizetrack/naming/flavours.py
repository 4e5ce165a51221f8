"""Tell apart files that are listed side by side for one version, whatever they differ in.

A file's kind is the set of its traits. Two kinds that were ever side by side are rivals, and never
share a line. Any other new kind has drifted from an earlier one, and continues its line.
"""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import combinations
from typing import Any

from sizetrack.naming.order import moment_of
from sizetrack.naming.published import Published
from sizetrack.text import natural_key

Kind = frozenset[str]
Moment = tuple[str, str]

# A line that has missed this many versions has ended.
_ENDED_AFTER = 6
_LONGEST_FLAVOUR = 40
# More kinds of one version than this are no build matrix, but folders that are named for builds.
_MOST_RIVALS = 200
_HASH = "#"  # marks a conda hash among traits
_ANY_TIME = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass
class _Line:
    kinds: list[Kind] = field(default_factory=list)
    first: int = 0  # the ranks of its first and last versions
    last: int = 0


def flavours_of(files: Sequence[Published]) -> list[str]:
    """`files` would otherwise be one series. Those of its main line get an empty flavour."""
    kinds = [file.name.traits | {*file.name.folders.words} for file in files]
    if len({(kind, file.name.conda_hash) for kind, file in zip(kinds, files, strict=True)}) == 1:
        return [""] * len(files)
    moments = [_moment_of(file) for file in files]
    kinds = _with_telling_hashes(files, kinds, moments)
    by_moment: dict[Moment, dict[Kind, Published]] = defaultdict(dict)
    for file, kind, moment in zip(files, kinds, moments, strict=True):
        by_moment[moment][kind] = file
    versions = [by_moment[moment] for moment in sorted(by_moment)]
    if not (rivals := _find_rivals(versions)):
        return [""] * len(files)
    lines = _draw_lines(versions, rivals)
    names = _name_lines(lines, rivals, len(versions))
    by_kind = {kind: name for line, name in zip(lines, names, strict=True) for kind in line.kinds}
    return [by_kind[kind] for kind in kinds]


def _moment_of(file: Published) -> Moment:
    name = file.name
    moment = moment_of(name.position(_ANY_TIME))
    return moment, name.local.commit or (name.folders.commit if name.may_be_overwritten else "")


def _with_telling_hashes(
    files: Sequence[Published], kinds: list[Kind], moments: list[Moment]
) -> list[Kind]:
    """A conda hash changes with any pin, so it counts only if nothing else differs."""
    alike = defaultdict(set)
    for file, kind, moment in zip(files, kinds, moments, strict=True):
        alike[moment, kind, file.name.number].add(file.name.conda_hash)
    telling = {each for hashes in alike.values() if len(hashes) > 1 for each in hashes if each}
    return [
        kind | {_HASH + file.name.conda_hash} if file.name.conda_hash in telling else kind
        for file, kind in zip(files, kinds, strict=True)
    ]


def _find_rivals(versions: list[dict[Kind, Published]]) -> dict[Kind, set[Kind]]:
    rivals = defaultdict(set)
    for version in versions:
        if len(version) <= _MOST_RIVALS:
            for (kind, file), (other_kind, other) in combinations(version.items(), 2):
                if _are_different(file, other):
                    rivals[kind].add(other_kind)
                    rivals[other_kind].add(kind)
    return dict(rivals)


def _are_different(file: Published, other: Published) -> bool:
    """One name at two sources is one file and its mirror, until their bytes are seen to differ."""
    if file.sha256 and file.sha256 == other.sha256:
        return False
    is_proven = bool(file.sha256 and other.sha256)
    return is_proven or file.source == other.source or file.name.traits != other.name.traits


def _draw_lines(
    versions: list[dict[Kind, Published]], rivals: dict[Kind, set[Kind]]
) -> list[_Line]:
    lines: list[_Line] = []
    line_of: dict[Kind, _Line] = {}
    for rank, version in enumerate(versions):
        # From the top, so that two tags that move together keep their order.
        for kind in sorted(version, key=_spelling, reverse=True):
            if kind not in line_of:
                free = [line for line in lines if _may_continue(line, kind, rivals)]
                line = max(free, key=lambda line: _likeness(line, kind), default=None)
                if line is None:
                    lines.append(line := _Line(first=rank))
                line.kinds.append(kind)
                line_of[kind] = line
            line_of[kind].last = rank
    return lines


def _may_continue(line: _Line, kind: Kind, rivals: dict[Kind, set[Kind]]) -> bool:
    others, before = rivals.get(kind, set()), line.kinds[-1]
    if not others.isdisjoint(line.kinds) or any(t.startswith(_HASH) for t in kind | before):
        return False
    # In a matrix that slides from torch 2.6 and 2.7 to 2.7 and 2.8, 2.8 has not drifted from 2.6.
    low, high = sorted((_spelling(before), _spelling(kind)))
    stepped_over = (other for other in others if low < _spelling(other) < high)
    return not any(other - kind == other - before for other in stepped_over)


def _likeness(line: _Line, kind: Kind) -> tuple[int, int, list[Any]]:
    return -len(line.kinds[-1] ^ kind), line.last, _spelling(line.kinds[-1])


def _name_lines(lines: list[_Line], rivals: dict[Kind, set[Kind]], versions: int) -> list[str]:
    going = [line for line in lines if versions - line.last <= _ENDED_AFTER]
    eldest = [line for line in lines if line.first == 0]
    main = going[0] if len(going) == 1 else eldest[0] if len(eldest) == 1 else None
    names: list[str] = []
    for line in lines:
        name = "" if line is main else _telling_words(line, rivals)
        is_taken = name in names or (not name and main is not None and line is not main)
        if is_taken or len(name) > _LONGEST_FLAVOUR:
            digest = hashlib.sha256(" ".join(sorted(line.kinds[0])).encode()).hexdigest()[:6]
            name = f"{name[: _LONGEST_FLAVOUR - 7]}.{digest}" if name else f"plain.{digest}"
        names.append(name)
    return names


def _telling_words(line: _Line, rivals: dict[Kind, set[Kind]]) -> str:
    """As they were when it first had a rival, so that the name lasts."""
    kind = next((kind for kind in line.kinds if kind in rivals), line.kinds[0])
    shared = kind.intersection(*rivals.get(kind, ()))
    return ".".join(sorted((word.removeprefix(_HASH) for word in kind - shared), key=natural_key))


def _spelling(kind: Kind) -> list[Any]:
    return sorted(map(natural_key, kind))
