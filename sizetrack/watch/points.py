"""Builds and series as the plain values that are judged."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

from sizetrack.model.gpus.coverage import archs_to_watch
from sizetrack.model.gpus.gaps import Gaps
from sizetrack.model.limits import quantities
from sizetrack.model.paths import goes_by, stable_path
from sizetrack.model.quantities import QUANTITY_NAMES, Quantity
from sizetrack.model.report import Report
from sizetrack.naming.order import moment_of


@dataclass(frozen=True, order=True, slots=True)
class Mark:
    """A build's place in its series."""

    position: str
    id: int  # 0 once the build is deleted
    day: date = field(compare=False, default=date.min)
    # The position of the next higher release that was out already when this one appeared.
    overtaken_by: str = field(compare=False, default="")

    @property
    def moment(self) -> str:
        return moment_of(self.position)

    def leads_to(self, later: "Mark") -> bool:
        """Whether it is this build, or descends from it. A late 2.4.1 leads to 2.4.2, not 2.5.0."""
        return self <= later and (not self.overtaken_by or later.position < self.overtaken_by)


@dataclass(frozen=True, slots=True)
class Point:
    """A measured build. A build that failed has no point: it is a gap, never a zero."""

    mark: Mark
    sizes: Mapping[Quantity, int]
    # That the project's own code fully supports. A vendor library's neither make it run on a GPU,
    # nor are missed when that library becomes a dependency.
    archs: frozenset[str] = frozenset()
    all_archs: frozenset[str] = frozenset()
    analyser: str = ""
    binaries: Mapping[str, int] = field(default_factory=dict)  # installed bytes by path
    after_gap: bool = False  # builds before it were left unmeasured, so it has no predecessor
    gaps: Gaps | None = None  # None where its source files are not known

    @classmethod
    def of(cls, report: Report, mark: Mark) -> "Point":
        own, every = archs_to_watch(report), frozenset(report.gpu_archs)
        binaries = {binary.path: binary.bytes for binary in report.binaries}
        return cls(
            mark, quantities(report), own, every, report.analyser, binaries, gaps=Gaps.of(report)
        )


@dataclass(frozen=True, slots=True)
class Gauge:
    """The size that a rule watches."""

    quantity: Quantity = "download"
    binary: str = ""  # a glob; empty for the largest

    @property
    def name(self) -> str:
        return self.binary or QUANTITY_NAMES[self.quantity]

    def read(self, point: Point) -> int | None:
        """None when the build lacks that size or binary. Of several matches the largest counts."""
        if not self.binary:
            return point.sizes.get(self.quantity)
        return max(
            (size for path, size in point.binaries.items() if self.matches(path)), default=None
        )

    def matches(self, path: str) -> bool:
        return goes_by(stable_path(path), stable_path(self.binary))


@dataclass(frozen=True, slots=True)
class Track:
    """A series as it stands now."""

    id: int = 0
    variant: str = ""
    nightly: bool = True
    latest: Mark | None = None
    retired: bool = False
