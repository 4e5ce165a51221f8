"""What a rule finds in one series, and the settings that it finds it by."""

from dataclasses import dataclass, field
from typing import Literal

from sizetrack.model.limits import Limit
from sizetrack.watch.points import Gauge, Mark, Track

# Why an event no longer counts, though nothing came back. Version 1.0.0 left some `unknown`.
Withdrawal = Literal["", "rule_changed", "deleted", "unknown", "rearranged"]


@dataclass(frozen=True)
class Settings:
    """One rule. Each kind reads the few that it declares."""

    id: int
    kind: str
    gauge: Gauge = field(default_factory=Gauge)
    min_bytes: int = 0
    min_percent: float = 0
    limit: Limit | None = None
    warn_percent: float = 0
    days: int = 0
    builds: int = 0
    both_sizes: bool = False  # it watches the installed size beside the download

    @property
    def gauges(self) -> tuple[Gauge, ...]:
        return (self.gauge, Gauge("installed")) if self.both_sizes else (self.gauge,)

    def threshold(self, base: int) -> float:
        """The least change of a size that counts."""
        return max(self.min_bytes, base * self.min_percent / 100, 1)

    def is_step(self, before: int, after: int) -> bool:
        return abs(after - before) >= self.threshold(before)


@dataclass(eq=False)
class Event:
    """It is stored as a hit of an incident."""

    kind: str
    rule: int | None  # None once the rule is removed
    gauge: Gauge
    good: Mark | None  # the last build before it; None if the series began that way
    bad: Mark
    before: int = 0
    after: int = 0
    level: int = 0  # the size at which it is over, whatever becomes of its rule
    subject: str = ""  # a ceiling's title, or archs separated by spaces
    amount: int = 0  # a ceiling's bytes, days, or creep's bytes
    stretch: tuple[int, int] | None = None  # the builds that explain it, if not good and bad

    recovered_by: Mark | None = None
    withdrawn: Withdrawal = ""

    series: Track = field(default_factory=Track)
    hit: int | None = None  # the id that it is stored under
    fixed: bool = False  # people have seen it, so its figures stay as they are
    accepted: bool = False
    covers: int = 0  # the largest size that it had reached when it was accepted

    @property
    def compared(self) -> tuple[int, int] | None:
        """The builds whose comparison explains it."""
        if self.stretch is None and self.good and self.good.id and self.bad.id:
            return self.good.id, self.bad.id
        return self.stretch

    @property
    def since(self) -> str:
        return (self.good or self.bad).moment

    @property
    def until(self) -> str:
        return self.bad.moment

    def stands_at(self, mark: Mark) -> bool:
        """Whether that build came after it, and before its recovery."""
        recovered = self.recovered_by is not None and self.recovered_by.leads_to(mark)
        return self.bad.leads_to(mark) and not recovered
