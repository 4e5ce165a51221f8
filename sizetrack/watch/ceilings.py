"""Ceilings that are crossed, nearly reached, or due to be reached at the recent rate."""

from collections.abc import Sequence
from datetime import date
from itertools import pairwise

from sizetrack.limits import Limit
from sizetrack.watch.model import Event, Rule, Values

RECENT_BUILDS = 30
_FEWEST_CHANGES = 7
_FEWEST_DAYS = 7
# A size must fall this much below the warning level to clear it, or warnings would flap.
_CLEAR_SHARE = 0.01


def find_crossings(values: Values, rule: Rule, limit: Limit) -> list[Event]:
    over = _spells(values, rule, limit, "ceiling", limit.bytes, limit.bytes)
    if not rule.warn_percent:
        return over
    level = limit.bytes * (1 - rule.warn_percent / 100)
    low = _spells(values, rule, limit, "headroom", level, level - limit.bytes * _CLEAR_SHARE)
    return over + [event for event in low if event.after <= limit.bytes]


def _spells(
    values: Values, rule: Rule, limit: Limit, kind: str, enter: float, leave: float
) -> list[Event]:
    events: list[Event] = []
    for index, (point, value) in enumerate(values):
        if events and events[-1].recovered is None:
            if value <= leave:
                events[-1].recovered = point.id
        elif value > enter:
            good, before = (
                (values[index - 1][0].id, values[index - 1][1]) if index else (None, value)
            )
            events.append(
                Event(rule.id, kind, good, point.id, before, value, limit.title, limit.bytes)
            )
    return events


def find_forecasts(values: Values, rule: Rule, limit: Limit) -> list[Event]:
    events: list[Event] = []
    sizes = [(point.day, value) for point, value in values]
    for end, (point, value) in enumerate(values):
        if value > limit.bytes:
            continue  # the forecast came true, which is no recovery
        start = max(end + 1 - RECENT_BUILDS, 0)
        rate = daily_rate(sizes[start : end + 1])
        left = (limit.bytes - value) / rate if rate else float("inf")
        if events and events[-1].recovered is None:
            if left > 2 * rule.days:
                events[-1].recovered = point.id
        elif left <= rule.days:
            first, before = values[start]
            events.append(
                Event(
                    rule.id, "forecast", first.id, point.id, before, value, limit.title, round(left)
                )
            )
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
