"""What detection reads and what it returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from fnmatch import fnmatchcase

from sizetrack.limits import Limit
from sizetrack.measure.paths import stable_path
from sizetrack.quantities import Quantity


@dataclass(frozen=True)
class Point:
    """A measured build. A build that failed has no point: it is a gap, never a zero."""

    id: int
    day: date
    sizes: Mapping[Quantity, int]
    # Of the project's own code. A vendor library's neither make it run on a GPU, nor are missed
    # when that library becomes a dependency.
    archs: frozenset[str] = frozenset()
    analyser: str = ""
    all_archs: frozenset[str] = frozenset()
    binaries: Mapping[str, int] = field(default_factory=dict)  # installed bytes by stable path


@dataclass(frozen=True)
class Rule:
    id: int
    kind: str
    quantity: Quantity = "download"
    binary: str = ""  # a glob; empty for the largest
    min_bytes: int = 0
    min_percent: float = 0
    limit: Limit | None = None
    warn_percent: float = 0
    days: int = 0
    builds: int = 0

    def value(self, point: Point) -> int | None:
        """None when the build lacks the binary that this rule watches."""
        if not self.binary:
            return point.sizes[self.quantity]
        return max(
            (size for path, size in point.binaries.items() if self.matches(path)), default=None
        )

    def matches(self, path: str) -> bool:
        pattern = stable_path(self.binary)
        return fnmatchcase(path, pattern) or fnmatchcase(path.rpartition("/")[2], pattern)

    def is_step(self, before: int, after: int) -> bool:
        change = abs(after - before)
        return change >= max(self.min_bytes, 1) and change * 100 >= before * self.min_percent


@dataclass
class Event:
    rule: int
    kind: str
    good: int | None  # the last build before it; None if the series began that way
    bad: int
    before: int
    after: int
    subject: str = ""  # a ceiling's title, or archs separated by spaces
    amount: int = 0  # a ceiling's bytes, the days that a forecast leaves, or creep's bytes
    recovered: int | None = None
    sized_by: int | None = None  # the ceiling rule that a forecast is for
    stretch: tuple[int, int] | None = None  # the builds that explain it, if not good and bad


Values = list[tuple[Point, int]]


def values_of(points: list[Point], rule: Rule) -> Values:
    return [(point, value) for point in points if (value := rule.value(point)) is not None]
