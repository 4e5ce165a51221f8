"""How an incident stands, and what is still to be said of it. Both follow from its events."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sizetrack.watch.events import Event
from sizetrack.watch.review import TOLD_SLACK
from sizetrack.watch.rules import EVENT_KINDS, kind_of

State = Literal["open", "accepted", "recovered", "closed"]
Topic = Literal["", "open", "flapping", "recovered"]

# A change that returns within this many days is flapping, until it has been away or there as long.
SETTLE_DAYS = 5

# Each reason belongs to one state. Only a person accepts.
REASONS: dict[str, tuple[State, str]] = {
    "": ("open", ""),
    "flapping": ("open", "It keeps going and coming back."),
    "accepted": ("accepted", ""),
    "noted": ("closed", "A drop is recorded, and needs no action."),
    "rule_changed": (
        "closed",
        "Its rule was changed, switched off or removed. It did not recover.",
    ),
    "retired": ("closed", "The series that it hit were retired."),
    "deleted": ("closed", "The build or source that it was about was deleted."),
    "rearranged": ("closed", "Its two builds turned out to belong to different series."),
    "superseded": ("closed", "Its release is no longer the latest, so it is no longer watched."),
    "paused": ("closed", "The source was paused while it still failed."),
    "recovered": ("recovered", ""),
    "slowed": ("recovered", "Growth slowed, so the ceiling is no longer near."),
    "unknown": ("recovered", "It ended without a recorded reason."),
}


@dataclass
class Case:
    """An incident, as far as judging needs it."""

    kind: str
    events: list[Event]
    id: int | None = None
    lead: Event | None = None  # the one whose figures it shows
    told: str = ""  # what its last message said
    accepted: bool = False  # by a person


def reason_of(case: Case) -> str:
    """A key of `REASONS`."""
    kind = EVENT_KINDS[case.kind]
    if case.accepted:
        return "accepted"
    built = [event for event in case.events if not event.series.retired]
    if _is_flapping(built):
        return "flapping"
    left = {event.withdrawn for event in built if not event.recovered_by}
    if "" in left:
        return "noted" if kind.is_quiet else ""
    if "rule_changed" in left:
        return "rule_changed"
    if any(event.recovered_by for event in case.events):
        return kind.ending
    return min(left, default="noted" if kind.is_quiet else "retired")


def topic_due(case: Case, reason: str) -> Topic:
    """What a message must say now; empty if the last one is still true."""
    state = REASONS[reason][0]
    if reason == "flapping":
        return "" if case.told == "flapping" else "flapping"
    if EVENT_KINDS[case.kind].is_quiet:
        # The return from a drop is a jump, so it is told as soon as one series has it.
        returned = any(event.recovered_by for event in case.events)
        is_due = state == "recovered" if case.told else returned
        return "recovered" if is_due and case.told != "recovered" else ""
    if state in ("accepted", "closed"):
        return ""
    if not case.told:
        return "open"  # even if it has recovered already
    if state == "recovered":
        return "" if case.told == "recovered" else "recovered"
    return "open" if case.told == "recovered" else ""


def lead_of(events: Sequence[Event]) -> Event:
    """The first and narrowest of the largest, so that its message covers the others."""
    weight = kind_of(events[0]).weight
    most = max(map(weight, events))
    largest = [event for event in events if weight(event) * TOLD_SLACK >= most]
    first = min(event.until for event in largest)
    return max(
        (event for event in largest if event.until == first),
        key=lambda event: (event.good is not None, event.since, weight(event)),
    )


def _is_flapping(events: list[Event]) -> bool:
    by_series = defaultdict(list)
    for event in events:
        if not event.withdrawn:
            by_series[event.series].append(event.bad.day)
    return any(
        len(days) > 1 and series.latest and (series.latest.day - max(days)).days < SETTLE_DAYS
        for series, days in by_series.items()
    )
