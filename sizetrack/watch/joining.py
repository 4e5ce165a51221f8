"""Whether an event belongs to an incident that is known already.

Joining sends no message, so it needs a change of like size and cause, at about the same time.
"""

from collections.abc import Iterable

from sizetrack.watch.events import Event
from sizetrack.watch.holdings import WHOLE, Holdings
from sizetrack.watch.life import SETTLE_DAYS, Case
from sizetrack.watch.review import TOLD_SLACK
from sizetrack.watch.rules import kind_of
from sizetrack.watch.shapes import are_alike

# One change can reach a variant's nightly this much later than another's.
LATE_DAYS = 3
_LIKE_SIZE = 2
# The builds of two Pythons differ by this much for the same change.
_ACCEPTED_SLACK = 1.05
_INSTALLED_SLACK_BYTES = 10**6


def case_to_join(event: Event, cases: Iterable[Case], holdings: Holdings) -> Case | None:
    """`cases` are those of the same rule, kind, package and channel."""
    timely = [case for case in cases if _is_timely(event, case)]
    timely.sort(key=lambda case: min(abs(e.bad.day - event.bad.day) for e in case.events))
    alike = (c for c in timely if _is_like_size(event, c) and _is_like_cause(event, c, holdings))
    return next(alike, None)


def _is_timely(event: Event, case: Case) -> bool:
    others = [other for other in case.events if other.subject == event.subject]
    if own := [other for other in others if other.series.id == event.series.id]:
        return _repeats(event, own)
    if event.kind == "silence":  # a message names what stopped, so what stops later needs another
        return not case.told and any(other.bad.day == event.bad.day for other in others)
    if kind_of(event).is_gap:
        return any(other.until == event.until for other in others)
    return any(_is_near(event, other) for other in others)


def _repeats(event: Event, own: list[Event]) -> bool:
    """It is back, soon after it had recovered."""
    if not event.series.nightly or kind_of(event).is_gap:
        return False
    ends = [other.recovered_by for other in own if other.bad < event.bad]
    if not ends or None in ends:
        return False
    return any(end and (event.bad.day - end.day).days <= SETTLE_DAYS for end in ends)


def _is_near(event: Event, other: Event) -> bool:
    if event.until == other.until:
        return True
    if other.withdrawn:
        return False
    nightly = event.series.nightly
    # A release answers for itself: a patch to an old branch spans none of the main line's builds.
    if nightly and event.since < other.until and other.since < event.until:
        return True
    if other.recovered_by:
        return False
    if kind_of(event).is_state and nightly and event.series.variant == other.series.variant:
        return True  # another Python's build, however late, is over the same ceiling
    return nightly and abs(event.bad.day - other.bad.day).days <= LATE_DAYS


def _is_like_size(event: Event, case: Case) -> bool:
    kind = kind_of(event)
    lead = case.lead or case.events[0]
    if event.gauge != lead.gauge:
        return False
    if case.accepted:
        shown = max(kind.bytes(lead) * _ACCEPTED_SLACK, *map(kind.bytes, case.events))
        if kind.bytes(event) > shown:
            return False
    most = kind.weight(lead) * (TOLD_SLACK if case.told else _LIKE_SIZE)
    return kind.weight(lead) / _LIKE_SIZE <= kind.weight(event) <= most


def _is_like_cause(event: Event, case: Case, holdings: Holdings) -> bool:
    """A subject, such as an arch or a ceiling, says what happened by itself."""
    lead = case.lead or case.events[0]
    if event.subject or not (event.compared and lead.compared):
        return True
    ours, theirs = holdings.change(*event.compared), holdings.change(*lead.compared)
    if ours and theirs and kind_of(event).is_jump and (case.told or case.accepted):
        # Its download may be like the one that was shown, and its installed size far larger.
        shown = max(theirs[WHOLE].total(), 0) * (_ACCEPTED_SLACK if case.accepted else TOLD_SLACK)
        if ours[WHOLE].total() > shown + _INSTALLED_SLACK_BYTES:
            return False
    return are_alike(ours, theirs)
