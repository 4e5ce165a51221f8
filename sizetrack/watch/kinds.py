"""What a kind of rule must say of itself, and of the kinds of event that it finds."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from sizetrack.watch.events import Event, Settings
from sizetrack.watch.holdings import UNKNOWN_HOLDINGS, Holdings
from sizetrack.watch.points import Gauge, Mark, Point, Track

# A series whose size changed by less than this of an incident's bytes did not move.
_UNMOVED = 0.1


@dataclass
class Look:
    """All that is known when one build is judged."""

    point: Point
    past: Sequence[Point]  # the builds that lead to it, oldest first; only the recent ones
    rules: Sequence[Settings]
    earlier: Sequence[Event] = ()  # what is known of those builds and this one, or still stands
    holdings: Holdings = UNKNOWN_HOLDINGS
    standing: list[Event] = field(default_factory=list)  # of those, what the build before had
    undone: list[Event] = field(default_factory=list)  # of those, what this build recovers

    def previous(self, gauge: Gauge) -> tuple[Point, int] | None:
        """The last build that has this size, and its value."""
        for point in reversed(self.past):
            if (value := gauge.read(point)) is not None:
                return point, value
        return None

    def values(self, gauge: Gauge, count: int) -> list[tuple[Point, int]]:
        """Of this build and the `count` before it, those that have this size."""
        points = [*self.past[-count:], self.point]
        return [(point, value) for point in points if (value := gauge.read(point)) is not None]

    def lasting(self, kind: str, rule: Settings) -> list[Event]:
        """The events of a rule that this build still has."""
        return [
            event
            for event in self.standing
            if (event.kind, event.rule) == (kind, rule.id)
            and not event.withdrawn
            and event not in self.undone
        ]


@dataclass(frozen=True)
class Present:
    """What is known of a series apart from its sizes."""

    series: Track
    today: date
    last_news: date | None  # when its latest build was made or, if later, found
    failed: Mark | None  # the first build after its latest that was given up on


class EventKind:
    """The defaults suit a size that went up, and recovers by falling to the event's level."""

    name: str
    rank: int  # the lowest leads a message
    blocks = False  # a release may not ship with it, unless it is accepted
    is_jump = False  # charts mark it
    is_harm = False  # users lose something by it, so it blocks for longer; see `gate`
    is_quiet = False  # it is recorded; only its recovery is told
    is_gap = False  # it is about builds that are missing, and found by `find_gaps`
    is_state = False  # it describes every build that it stands at, and not one change
    ending = "recovered"  # the reason that is given when it is undone

    def title(self, event: Event) -> str:
        raise NotImplementedError

    def holds(self, event: Event, point: Point) -> bool:
        value = event.gauge.read(point)
        return value is None or value > event.level

    def lost(self, event: Event, allowed: Collection[str]) -> list[str]:
        """Of a harm, the archs that it costs beyond those whose loss is allowed."""
        return []

    def undone(self, events: list[Event], look: Look) -> list[Event]:
        """Those of one rule's standing events that this build recovers."""
        return [
            event
            for event in events
            if (self.is_state or not event.accepted)
            and not self.holds(event, look.point)
            and (previous := look.previous(event.gauge))
            and self.holds(event, previous[0])
        ]

    def breaks(self, event: Event, rule: Settings, now: Look) -> bool:
        """Whether an event that was found under other settings counts under these.

        `now` looks at the series' last judged build.
        """
        return True

    def bytes(self, event: Event) -> float:
        """What an acceptance covers."""
        return abs(event.after - event.before)

    def weight(self, event: Event) -> float:
        """What is compared between series, to see whether they had the same change."""
        return self.bytes(event)

    def spares(self, event: Event, good: Point, bad: Point) -> bool:
        """Whether another series stood still over the same two versions."""
        before, after = event.gauge.read(good), event.gauge.read(bad)
        if before is None or after is None:
            return False
        return abs(after - before) <= abs(event.after - event.before) * _UNMOVED


class RuleKind:
    name: str
    order: int  # in lists
    settings: Mapping[str, object] = {}  # those that it reads, with their defaults
    required: Mapping[str, str] = {}  # those that have none, with what to say if one is missing
    default: Mapping[str, object] | None = None  # the rule that a new project gets, if any
    watches_both_sizes = False  # unless a size is chosen
    events: Sequence[EventKind]

    def text(self, rule: Settings) -> str:
        """When it fires, as a clause."""
        raise NotImplementedError

    def lookback(self, rule: Settings) -> int:
        """How many earlier builds `find` needs."""
        return 1

    def find(self, rule: Settings, look: Look) -> list[Event]:
        """What begins with one build."""
        return []

    def find_gaps(self, rule: Settings, present: Present) -> list[Event]:
        """What is missing now."""
        return []

    def find_past_gaps(self, rule: Settings, series: Track, marks: list[Mark]) -> list[Event]:
        """What was missing between these builds, for a replay."""
        return []


def the_size(rule: Settings) -> str:
    if rule.both_sizes:
        return "the download or installed size"
    return rule.gauge.binary or f"the {rule.gauge.name}"
