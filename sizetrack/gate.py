"""The one answer to "may this ship?", for a file, for a candidate and for a release."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec import Struct

from sizetrack.archs import list_archs
from sizetrack.explain.gpus.coverage import Coverage
from sizetrack.limits import Headroom, headroom
from sizetrack.quantities import MEASURES
from sizetrack.sizes import Growth, format_step
from sizetrack.watch.events import Event, Settings
from sizetrack.watch.points import Point
from sizetrack.watch.rules import kind_of

# A loss that was only found in history holds later builds back for this long.
_HARM_DAYS = 90


class Check(Struct, frozen=True):
    name: str
    passed: bool
    text: str


@dataclass(frozen=True)
class Trouble:
    """An event that a build has, and that nobody accepted."""

    event: Event
    incident: int | None = None
    is_history: bool = False


@dataclass(frozen=True)
class Gate:
    rules: Sequence[Settings] = ()
    archs: Sequence[str] = ()  # required
    growth: Growth | None = None  # allowed since the baseline


@dataclass(frozen=True)
class Ruling:
    rooms: list[tuple[Settings, Headroom]]  # under each ceiling, tightest first
    troubles: list[tuple[Trouble, bool]]  # each with whether it holds the build back
    demands: list[Check]  # required archs, and growth

    @property
    def exceeded(self) -> list[tuple[Settings, Headroom]]:
        return [(rule, room) for rule, room in self.rooms if room.headroom_bytes < 0]

    @property
    def passed(self) -> bool:
        blocked = any(blocks for _, blocks in self.troubles)
        return not (self.exceeded or blocked) and all(check.passed for check in self.demands)


def rule_on(
    gate: Gate,
    point: Point,
    baseline: Point | None = None,
    troubles: Sequence[Trouble] = (),
    is_proposal: bool = False,
    coverage: Coverage | None = None,
) -> Ruling:
    """A ceiling holds whoever accepted what. A proposal, such as a pull request's build, does not
    answer for growth that it only inherits. Required archs need the build's `coverage`.
    """
    assert coverage or not gate.archs
    demands = [Check("require_arch", *coverage.require(arch)) for arch in gate.archs if coverage]
    if baseline and gate.growth:
        demands += _limit_growth(point, baseline, gate.growth)
    rooms = rooms_of(point, gate.rules)
    exceeded = {rule.id for rule, room in rooms if room.headroom_bytes < 0}

    def blocks(event: Event) -> bool:
        kind = kind_of(event)
        if kind.is_state:
            return kind.blocks and event.rule in exceeded
        is_inherited = baseline is None or event.good != baseline.mark
        is_excused = is_proposal and is_inherited and not kind.is_harm
        return kind.blocks and kind.holds(event, point) and not is_excused

    weighed = [(each, blocks(each.event)) for each in troubles if _counts(each, point)]
    return Ruling(rooms, weighed, demands)


def rooms_of(point: Point, rules: Sequence[Settings]) -> list[tuple[Settings, Headroom]]:
    rooms = [
        (rule, headroom(rule.limit, used))
        for rule in rules
        if rule.kind == "ceiling" and rule.limit and (used := rule.gauge.read(point)) is not None
    ]
    return sorted(rooms, key=lambda row: -row[1].used_share)


def _counts(trouble: Trouble, point: Point) -> bool:
    """Old history does not hold a release back."""
    event = trouble.event
    if not trouble.is_history or event.until == point.mark.moment:
        return True
    return kind_of(event).is_harm and (point.mark.day - event.bad.day).days <= _HARM_DAYS


def _limit_growth(point: Point, baseline: Point, growth: Growth) -> Iterator[Check]:
    for size in MEASURES:
        old, new = baseline.sizes.get(size), point.sizes.get(size)
        if old is None or new is None:  # a folder has no download size
            continue
        text = f"The {size} size changed by {format_step(old, new)}; it may grow by {growth}."
        yield Check(f"max_growth_{size}", new - old <= growth.allowance(old), text)
    if lost := baseline.archs - point.archs:
        text = f"Note: the baseline had {list_archs(lost)}. --require-arch can guard that."
        yield Check("archs_lost", True, text)
