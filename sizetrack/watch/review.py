"""Apply rules to a series, from some build on. Doing it again changes nothing.

What people have seen is never found afresh. It is carried along as a fact: it can be narrowed,
recovered or withdrawn, but keeps its figures, and covers what is found in its place.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from sizetrack.watch.events import Event, Settings
from sizetrack.watch.holdings import UNKNOWN_HOLDINGS, Holdings
from sizetrack.watch.kinds import Look, Present
from sizetrack.watch.points import Mark, Point
from sizetrack.watch.rules import RULE_KINDS, kind_of

# A message covers a change of up to this many times its bytes.
TOLD_SLACK = 1.25
# A rule on one binary looks this far back for a build that has it.
_LEAST_LOOKBACK = 10


def lookback(rules: Sequence[Settings]) -> int:
    """How many builds before the first one to judge must be known."""
    return max([_LEAST_LOOKBACK, *(RULE_KINDS[rule.kind].lookback(rule) for rule in rules)])


def review(
    points: Sequence[Point],
    rules: Sequence[Settings],
    known: Sequence[Event] = (),
    past: Sequence[Point] = (),
    holdings: Holdings = UNKNOWN_HOLDINGS,
) -> list[Event]:
    """Judge `points`, which are in order and follow `past`, and return all events.

    Of the `known` events, those that no longer exist are left out. The others may be changed.
    """
    start = points[0].mark if points else None
    kept, replaced = [], {}
    for event in known:
        if event.fixed or (event.bad.id and (start is None or event.bad < start)):
            kept.append(event)
        else:
            replaced[_identity(event)] = event.hit
        if start and not event.fixed and event.recovered_by and event.recovered_by >= start:
            event.recovered_by = None

    live = [event for event in kept if event.withdrawn not in ("unknown", "rearranged")]
    history, window = list(past), lookback(rules)
    for point in points:
        line = [] if point.after_gap else _line_to(point.mark, history, window)
        if line:  # what ended before the oldest build in view no longer matters
            live = [e for e in live if not (e.recovered_by and e.recovered_by < line[0].mark)]
        _inherit_from_deleted(live, point)
        look = _look_at(point, line, rules, live, holdings)
        for event in look.undone:
            event.recovered_by, event.withdrawn = point.mark, ""
        for rule in rules:
            for event in RULE_KINDS[rule.kind].find(rule, look):
                if not _is_covered(event, live):
                    event.hit = replaced.pop(_identity(event), None)
                    kept.append(event)
                    live.append(event)
        history.append(point)
    for event in kept:
        if not event.bad.id and not (event.recovered_by or event.withdrawn):
            event.withdrawn = "deleted"
    return kept


def outlasts(
    event: Event, line: Sequence[Point], rules: Sequence[Settings], holdings: Holdings
) -> bool:
    """Whether builds on another line still have it: a patch branch, or a new Python's series.

    The first of the `line` has it. Their reviews cannot say, since it is not theirs to recover.
    """
    looks = (Look(point, [last], rules, holdings=holdings) for last, point in pairwise(line))
    return not any(kind_of(event).undone([event], look) for look in looks)


def reassess(known: Sequence[Event], rules: Sequence[Settings], latest: Point) -> None:
    """After a change of rules: withdraw what people have seen and no rule minds any more.

    A rule that is added again takes over the events of the one that was removed.
    """
    now = Look(latest, (), rules)
    taken = {(event.rule, event.kind, event.bad) for event in known}
    for event in known:
        if not event.fixed or event.withdrawn in ("deleted", "rearranged"):
            continue
        kind = kind_of(event)
        own = [rule for rule in rules if rule.id == event.rule]
        heirs = [
            rule
            for rule in rules
            if kind in RULE_KINDS[rule.kind].events
            and (event.gauge in rule.gauges or kind.is_state)
            and (rule.id, event.kind, event.bad) not in taken
        ]
        rule = next((r for r in own or heirs if kind.breaks(event, r, now)), None)
        if rule:
            event.rule = rule.id
            taken.add((rule.id, event.kind, event.bad))
        if not event.recovered_by and event.withdrawn != "unknown":
            event.withdrawn = "" if rule else "rule_changed"


def review_gaps(present: Present, rules: Sequence[Settings], known: Sequence[Event]) -> list[Event]:
    """Like `review`, for what is missing. `known` are the gaps that have not recovered."""
    found = {
        (event.kind, event.bad): event
        for rule in reversed(rules)
        for event in RULE_KINDS[rule.kind].find_gaps(rule, present)
    }
    latest = present.series.latest
    for event in known:
        if same := found.pop((event.kind, event.bad), None):
            event.rule, event.withdrawn = same.rule, ""
        elif latest and _closes(latest, event):
            event.recovered_by, event.withdrawn = latest, ""
        elif not event.bad.id:
            event.withdrawn = "deleted"
        elif not any(rule.id == event.rule for rule in rules):
            event.withdrawn = "rule_changed"
    return [*known] if present.series.retired else [*known, *found.values()]


def _closes(latest: Mark, gap: Event) -> bool:
    """A failed build closes its own gap when it is measured after all."""
    if not gap.bad.id:
        return latest.moment > gap.until
    return latest > gap.bad or (gap.kind == "build_failed" and latest.moment >= gap.until)


def _identity(event: Event) -> tuple[object, ...]:
    return event.rule, event.kind, event.gauge, event.subject, event.bad.id


def _line_to(mark: Mark, history: list[Point], most: int) -> list[Point]:
    line = []
    for point in reversed(history):
        if not point.mark.overtaken_by or point.mark.leads_to(mark):
            line.append(point)
        if len(line) == most or point.after_gap:
            break
    return line[::-1]


def _inherit_from_deleted(events: list[Event], point: Point) -> None:
    """The build after a deleted one takes its place, if it has the same trouble."""
    mark = point.mark
    for event in events:
        if event.bad.id or event.withdrawn == "deleted" or mark.moment < event.until:
            continue
        if (event.good and mark <= event.good) or (
            event.recovered_by and event.recovered_by <= mark
        ):
            continue
        if event.bad.leads_to(mark) and kind_of(event).holds(event, point):
            event.bad = mark
        elif not event.recovered_by:
            event.withdrawn = "deleted"


def _look_at(
    point: Point,
    line: list[Point],
    rules: Sequence[Settings],
    events: list[Event],
    holdings: Holdings,
) -> Look:
    mark = point.mark
    earlier = [e for e in events if e.bad.id and e.bad.leads_to(mark)]
    look = Look(point, line, rules, earlier, holdings)
    look.standing = [
        e for e in earlier if e.bad != mark and (e.recovered_by == mark or e.stands_at(mark))
    ]
    look.undone = [event for event in look.standing if event.recovered_by == mark]
    alike = defaultdict(list)
    for event in look.standing:
        # A patch to an old branch says nothing of the main line.
        same_line = not mark.overtaken_by or event.bad.overtaken_by
        if same_line and event.recovered_by != mark:
            alike[kind_of(event), event.rule].append(event)
    for (kind, _), standing in alike.items():
        look.undone += kind.undone(standing, look)
    return look


def _is_covered(found: Event, events: list[Event]) -> bool:
    """By one that people have seen. If a late build shows where that began, it is narrowed."""
    kind = kind_of(found)
    for seen in events:
        if not seen.fixed or (seen.kind, seen.rule) != (found.kind, found.rule):
            continue
        if seen.withdrawn or (
            seen.gauge != found.gauge if kind.is_state else seen.subject != found.subject
        ):
            continue
        inside = found.bad.leads_to(seen.bad) and (seen.good is None or seen.good < found.bad)
        if not inside:
            continue
        ours, theirs = kind.bytes(found), kind.bytes(seen)
        is_no_larger = ours <= theirs * TOLD_SLACK
        is_the_same = is_no_larger and theirs <= ours * TOLD_SLACK and found.gauge == seen.gauge
        if is_the_same and found.stretch is None:
            seen.good, seen.bad = found.good, found.bad
        if is_no_larger or found.bad == seen.bad:
            return True
    return False
