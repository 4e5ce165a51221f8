"""A ceiling that will be reached soon, at the recent rate."""

from collections.abc import Sequence
from datetime import date
from itertools import pairwise
from math import inf

from sizetrack.model.limits import Limit
from sizetrack.text import count_of
from sizetrack.watch.events import Event, Settings
from sizetrack.watch.kinds import EventKind, Look, RuleKind
from sizetrack.watch.points import Gauge, Point

RECENT_BUILDS = 30
_FEWEST_CHANGES = 7
_FEWEST_DAYS = 7


class Forecast(EventKind):
    """Its level is the ceiling's bytes, and its amount the days that were left."""

    name, rank = "forecast", 60
    is_state = True
    ending = "slowed"

    def title(self, event: Event) -> str:
        days = count_of(max(event.amount, 1), "day")
        return f"{event.subject} is about {days} away at the recent rate"

    def holds(self, event: Event, point: Point) -> bool:
        return True

    def undone(self, events: list[Event], look: Look) -> list[Event]:
        days = {rule.id: rule.days for rule in look.rules}
        return [
            event
            for event in events
            if event.rule in days
            and not event.withdrawn
            and (_days_left(look, event.gauge, event.level) or 0) > 2 * days[event.rule]
        ]

    def breaks(self, event: Event, rule: Settings, now: Look) -> bool:
        limits = [limit.bytes for _, limit in _ceilings(rule, now.rules)]
        return event.amount <= rule.days and event.level in limits

    def bytes(self, event: Event) -> float:
        return event.after


class ForecastRule(RuleKind):
    name, order = "forecast", 30
    settings = {"limit": "", "days": 45}
    default = {}
    events = (Forecast(),)

    def text(self, rule: Settings) -> str:
        ceiling = rule.limit.title if rule.limit else "a ceiling"
        return f"at the recent rate, {ceiling} is reached within {count_of(rule.days, 'day')}"

    def lookback(self, rule: Settings) -> int:
        return RECENT_BUILDS - 1

    def find(self, rule: Settings, look: Look) -> list[Event]:
        forecast = {(event.gauge, event.subject) for event in look.lasting("forecast", rule)}
        events = []
        for gauge, limit in _ceilings(rule, look.rules):
            left = _days_left(look, gauge, limit.bytes)
            if left is not None and left <= rule.days and (gauge, limit.title) not in forecast:
                (first, before), *_, (point, after) = look.values(gauge, RECENT_BUILDS - 1)
                event = Event("forecast", rule.id, gauge, first.mark, point.mark, before, after)
                event.level, event.subject, event.amount = limit.bytes, limit.title, round(left)
                events.append(event)
        return events


def daily_rate(sizes: Sequence[tuple[date, int]]) -> float | None:
    """Bytes a day, leaving out any change large enough to make the trend by itself."""
    if len(sizes) <= _FEWEST_CHANGES or (days := (sizes[-1][0] - sizes[0][0]).days) < _FEWEST_DAYS:
        return None
    changes = sorted((b - a for (_, a), (_, b) in pairwise(sizes)), key=abs)
    growth = sum(changes)
    while len(changes) >= _FEWEST_CHANGES and abs(changes[-1]) * 3 > abs(growth):
        growth -= changes.pop()
    return growth / days if growth > 0 and len(changes) >= _FEWEST_CHANGES else None


def _ceilings(rule: Settings, rules: Sequence[Settings]) -> list[tuple[Gauge, Limit]]:
    """Its own limit, or else those of all ceilings."""
    sources = [rule] if rule.limit else [each for each in rules if each.kind == "ceiling"]
    return [(each.gauge, each.limit) for each in sources if each.limit]


def _days_left(look: Look, gauge: Gauge, limit: int) -> float | None:
    """None once the limit is passed: the forecast came true, which is no recovery."""
    value = gauge.read(look.point)
    if value is None or value > limit:
        return None
    rate = daily_rate([(p.mark.day, size) for p, size in look.values(gauge, RECENT_BUILDS - 1)])
    return (limit - value) / rate if rate else inf


KIND = ForecastRule()
