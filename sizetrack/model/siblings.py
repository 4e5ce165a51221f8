"""Siblings: builds of one library, one for each CUDA version, Python or option."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import and_

from sizetrack.model.code_index import CodeIndex
from sizetrack.model.grouping import grouped
from sizetrack.model.paths import python_of, stable_name, stable_path
from sizetrack.model.report import Binary
from sizetrack.text import common_start

SAME_CODE = 0.5

_TOOLKIT = re.compile(r"(?<![a-z0-9])(?:cu|cuda|rocm|hip)[-_]?[0-9]+(?:[._][0-9]+)?x?(?![a-z0-9])")
_WORD = re.compile(r"([^/_.-]+)")
# Names are sorted, so a binary's family is among the last few that were started.
_MOST_TRIED = 4


@dataclass(frozen=True, eq=False)
class Family:
    members: Sequence[Binary]

    @cached_property
    def name(self) -> str:
        """What all their file names start with: `libbitsandbytes`."""
        stems = (stable_name(member.name).rsplit(".", 1)[0] for member in self.members)
        return "".join(common_start([_WORD.split(stem) for stem in stems])).rstrip("_-.")

    def label_of(self, member: Binary) -> str:
        """What tells it from its siblings: `cuda118 nocublaslt`."""
        words = list((Counter(_words(member)) - self._shared_words).elements())
        return " ".join(words) or "plain"

    @cached_property
    def _shared_words(self) -> Counter[str]:
        return reduce(and_, (Counter(_words(member)) for member in self.members))


def variant_of(path: str) -> tuple[str, ...]:
    """The Python and the toolkit versions that a path names."""
    return python_of(path), *_TOOLKIT.findall(path)


def find_families(binaries: Iterable[Binary], code: CodeIndex) -> dict[str, Family]:
    """By path, for those that have siblings in this build. Identical copies are not siblings."""
    distinct = {binary.digest: binary for binary in sorted(binaries, key=lambda b: b.path)}
    found: dict[str, Family] = {}
    for alike in grouped(distinct.values(), _name_start).values():
        clusters: list[list[Binary]] = []
        for by_name in _alike_by_name(alike):
            home = next(
                (
                    cluster
                    for cluster in clusters[-_MOST_TRIED:]
                    if (code.likeness(cluster[0], by_name[0]) or 0) >= SAME_CODE
                ),
                None,
            )
            if home is None:
                clusters.append(by_name)
            else:
                home += by_name
        for family in (Family(cluster) for cluster in clusters if len(cluster) > 1):
            found |= {member.path: family for member in family.members}
    return found


def pattern_of(paths: Sequence[str]) -> str:
    """A glob for these paths: `pkg/libfoo_*_nocublaslt.so`."""
    parts = [_WORD.split(path) for path in paths]
    start = common_start(parts)
    end = common_start([each[len(start) :][::-1] for each in parts])
    return f"{''.join(start)}*{''.join(end[::-1])}"


def _alike_by_name(binaries: list[Binary]) -> list[list[Binary]]:
    """Paths that differ only in a toolkit's or Python's version need no further proof."""
    clusters = []
    for alike in grouped(binaries, lambda b: _TOOLKIT.sub("*", stable_path(b.path))).values():
        if len({variant_of(binary.path) for binary in alike}) == len(alike):
            clusters.append(alike)
        else:
            clusters += [[binary] for binary in alike]
    return clusters


def _name_start(binary: Binary) -> tuple[str, ...]:
    return binary.format, *_WORD.findall(binary.name)[:1]


def _words(binary: Binary) -> list[str]:
    python = python_of(binary.path)
    if python:
        return [*_WORD.findall(stable_path(binary.path)), python]
    return _WORD.findall(binary.path)


def same_code(binary: Binary) -> Hashable:
    """Equal for twins: one library, twice under one name, of which patchelf changed one."""
    if not binary.facts.code_digest:
        return binary.digest
    data = [size.bytes for name, size in binary.sections.items() if name.endswith("data")]
    digests = binary.facts.code_digest, binary.facts.data_digest
    return *digests, *sorted(data), stable_name(binary.name), variant_of(binary.path)
