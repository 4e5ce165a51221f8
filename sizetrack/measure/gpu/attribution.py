"""Whose code each container is.

Kernel names that only one library uses anchor a container to that library. The linker keeps
an archive's members together, so the containers between anchors are settled by their neighbours
and by their arch lists. Unit names play no part: a stripped binary gets the same answer.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from sizetrack.model.names import ANONYMOUS
from sizetrack.model.report import OWN, UNKNOWN
from sizetrack.model.signatures import Signatures

# Header libraries and compiler helpers turn up in anybody's units.
_NEUTRAL = re.compile(r"(thrust|cub|cutlass|cute|cuda|std|rocprim|hipcub)::|__cuda_|__internal|\$")
_ANCHOR_SHARE = 0.2
_MIXED_SHARE = 0.2

Build = tuple[frozenset[str], str]  # the archs and toolkit that a container was compiled with


@dataclass(frozen=True)
class Clues:
    section: int
    build: Build
    families: Mapping[str, int]  # code bytes by kernel family


@dataclass(frozen=True)
class _Reading:
    build: Build
    anchor: str  # the library that its names prove, or UNKNOWN if they prove a mixture
    hints: frozenset[str]
    foreign: bool  # mostly in a namespace that no known library uses
    empty: bool


def attribute(containers: Sequence[Clues], signatures: Signatures) -> list[str]:
    """One component for each container, given in file order."""
    readings = _read_names(containers, signatures)
    labels = [reading.anchor for reading in readings]
    if not any(labels):
        return [OWN] * len(labels)
    sections = defaultdict(list)
    for index, container in enumerate(containers):
        sections[container.section].append(index)
    carries = {library.name: library.carries for library in signatures.libraries}
    for indexes in sections.values():
        _absorb_carried(indexes, labels, readings, carries)
    neighbours = _Neighbours(readings, labels)
    for indexes in sections.values():
        anchors = [index for index in indexes if labels[index]]
        for left, right in pairwise([None, *anchors, None]):
            start = indexes[0] if left is None else left + 1
            stop = indexes[-1] + 1 if right is None else right
            labels[start:stop] = neighbours.settle(
                readings[start:stop],
                "" if left is None else labels[left],
                "" if right is None else labels[right],
            )
    return labels


def _read_names(containers: Sequence[Clues], signatures: Signatures) -> list[_Reading]:
    @cache
    def classify(family: str) -> tuple[str, frozenset[str]]:
        name = family.removeprefix(f"{ANONYMOUS}::")
        owner = next((s.name for s in signatures.with_kernels if s.kernels.match(name)), "")
        hints = frozenset(s.name for s in signatures.with_kernels if s.hints.match(name))
        return owner or (OWN if "::" in name and not hints else ""), hints

    readings = []
    for container in containers:
        shares: Counter[str] = Counter()
        hinted: Counter[str] = Counter()
        for family, size in container.families.items():
            if not _NEUTRAL.match(family):
                owner, hints = classify(family)
                shares[owner] += size or 1
                hinted.update(dict.fromkeys(hints, size or 1))
        total = shares.total()
        foreign = shares.pop(OWN, 0)
        shares.pop("", 0)
        anchor, proven = shares.most_common(1)[0] if shares else ("", 0)
        if proven < total * _ANCHOR_SHARE:
            hinted.update(dict.fromkeys(shares, total))
            anchor = ""
        elif foreign > total * _MIXED_SHARE:
            anchor = UNKNOWN  # one device-linked image of the project's code and a library's
        hints = frozenset(name for name, size in hinted.items() if size >= total * _ANCHOR_SHARE)
        readings.append(_Reading(container.build, anchor, hints, foreign * 2 > total, not total))
    return readings


def _absorb_carried(
    indexes: list[int],
    labels: list[str],
    readings: list[_Reading],
    carries: Mapping[str, frozenset[str]],
) -> None:
    """cuBLAS kernels in the middle of cuDNN are cuDNN's own copies."""
    carrier, enclosed = "", list[int]()
    for index in indexes:
        label = labels[index]
        if label and label == carrier:
            for inner in enclosed:
                labels[inner] = carrier
            enclosed = []
        elif label in carries.get(carrier, ()):
            enclosed.append(index)
        elif label or (enclosed and readings[index].foreign):
            carrier, enclosed = label, []


class _Neighbours:
    """Settles the containers between two anchors."""

    def __init__(self, readings: list[_Reading], labels: list[str]) -> None:
        self._builds: dict[str, set[Build]] = defaultdict(set)
        for reading, label in zip(readings, labels, strict=True):
            if label and label != UNKNOWN:
                self._builds[label].add(reading.build)
        # A project's own objects are linked before the libraries that they call.
        leading = readings[: next(index for index, label in enumerate(labels) if label)]
        self._own = {reading.build for reading in leading if reading.foreign}
        self._own.update([r.build for r in leading if not r.empty and not r.hints][:1])

    def settle(self, gap: list[_Reading], left: str, right: str) -> list[str]:
        enclosed = left == right and left in self._builds
        if enclosed and not any(self._is_own(reading, left) for reading in gap):
            return [left] * len(gap)
        head = self._reach(gap, left, right)
        tail = self._reach(gap[head:][::-1], right, left)
        middle = [
            OWN if not left or reading.foreign or reading.build in self._own else UNKNOWN
            for reading in gap[head : len(gap) - tail]
        ]
        return [left] * head + middle + [right] * tail

    def _is_own(self, reading: _Reading, library: str) -> bool:
        return reading.foreign and (reading.build in self._own or not self._fits(reading, library))

    def _fits(self, reading: _Reading, library: str) -> bool:
        """Vendors compile some units for only a few of their archs."""
        return any(reading.build[0] <= archs for archs, _ in self._builds.get(library, ()))

    def _reach(self, gap: list[_Reading], library: str, rival: str) -> int:
        """How many containers next to the library's anchor belong to it."""
        reach = 0
        for count, reading in enumerate(gap, start=1):
            hinted = library in reading.hints
            if self._is_own(reading, library) or not self._fits(reading, library):
                break
            if rival != library and rival in reading.hints and not hinted:
                break
            only_its_build = (
                reading.build in self._builds[library]
                and reading.build not in self._own
                and reading.build not in self._builds.get(rival, ())
            )
            trailing = reading.empty and not rival and count == reach + 1 and not self._own_in(gap)
            if hinted or only_its_build or trailing:
                reach = count
        return reach

    def _own_in(self, gap: list[_Reading]) -> bool:
        return not gap[-1].empty and gap[-1].build in self._own
