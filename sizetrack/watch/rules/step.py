"""A size that changes from one build to the next."""

from sizetrack.sizes import format_change, format_size
from sizetrack.watch.events import Event, Settings
from sizetrack.watch.growth import SAME_HEIGHT, Increase, has_gone
from sizetrack.watch.kinds import EventKind, Look, RuleKind, the_size
from sizetrack.watch.points import Gauge, Mark, Point
from sizetrack.watch.shapes import are_alike

# After this many builds a smaller size is the normal one, and leaving it is a step.
_DROP_SETTLES = 5


class Rise(Increase):
    name, rank = "step", 30
    is_jump = True

    def title(self, event: Event) -> str:
        return f"{event.gauge.name} grew by {_change(event)}"

    def undone(self, events: list[Event], look: Look) -> list[Event]:
        """The size is back; or else other growth has come since, and this step was taken out."""
        return super().undone(events, look) or [e for e in events if _is_reverted(e, look)][-1:]

    def breaks(self, event: Event, rule: Settings, now: Look) -> bool:
        return event.gauge not in rule.gauges or rule.is_step(event.before, event.after)


class Drop(Rise):
    name, rank = "drop", 110
    blocks, is_quiet = False, True

    def title(self, event: Event) -> str:
        return f"{event.gauge.name} fell by {_change(event)}"

    def holds(self, event: Event, point: Point) -> bool:
        value = event.gauge.read(point)
        return value is None or value < event.level

    def undone(self, events: list[Event], look: Look) -> list[Event]:
        """The bytes of something that is still missed, such as an arch, may return at any time."""
        recent = {point.mark for point in look.past[-_DROP_SETTLES:]}
        missed = {e.bad for e in look.standing if e.subject and not (e.accepted or e.withdrawn)}
        back = EventKind.undone(self, [e for e in events if e.bad in recent | missed], look)
        return [drop for drop in back if _undoes(look, drop.bad, drop)]


class DependencyGrowth(EventKind):
    """No new build brings it, so its incidents have no events."""

    name, rank = "dependency", 35


class StepRule(RuleKind):
    name, order = "step", 10
    settings = {"min_bytes": 10**6, "min_percent": 1}
    default = {}
    watches_both_sizes = True
    events = (Rise(), Drop(), DependencyGrowth())

    def text(self, rule: Settings) -> str:
        change = f"changes by at least {thresholds(rule)}"
        return f"{the_size(rule)} {change} from one build to the next"

    def lookback(self, rule: Settings) -> int:
        return _DROP_SETTLES

    def find(self, rule: Settings, look: Look) -> list[Event]:
        """A change that moves both sizes the same way is one event, of the download."""
        found = (_step_in(gauge, rule, look) for gauge in reversed(rule.gauges))
        return list({event.kind: event for event in found if event}.values())


def _step_in(gauge: Gauge, rule: Settings, look: Look) -> Event | None:
    previous, after = look.previous(gauge), gauge.read(look.point)
    if previous is None or after is None:
        return None
    good, before = previous
    undone = (
        event for event in look.undone if event.rule == rule.id and event.gauge in rule.gauges
    )
    steps = [_sizes_of(event, gauge, look) or (min(before, after), before) for event in undone]
    if not rule.is_step(before, before + _unexplained(rule, steps, before, after)):
        return None
    margin = int(min(rule.threshold(before) - 1, abs(after - before) / 2))
    kind, level = ("step", before + margin) if after > before else ("drop", before - margin)
    return Event(kind, rule.id, gauge, good.mark, look.point.mark, before, after, level)


def _sizes_of(event: Event, gauge: Gauge, look: Look) -> tuple[int, int] | None:
    """Before and after it. None if it was found in the other size, and its builds are deleted."""
    if event.gauge == gauge:
        return event.before, event.after
    before, after = (look.holdings.size(build, gauge) for build in event.compared or (0, 0))
    return None if before is None or after is None else (before, after)


def thresholds(rule: Settings) -> str:
    amounts = []
    if rule.min_percent:
        amounts.append(f"{rule.min_percent:g}%")
    if rule.min_bytes:
        amounts.append(format_size(rule.min_bytes))
    return " and ".join(amounts) or "1 B"


def _change(event: Event) -> str:
    percent = format_change(event.before, event.after) or "new"
    return f"{format_size(abs(event.after - event.before))} ({percent})"


def _is_reverted(step: Event, look: Look) -> bool:
    previous, after = look.previous(step.gauge), step.gauge.read(look.point)
    if step.accepted or previous is None or after is None:
        return False
    height = step.after - step.before
    if abs(previous[1] - after - height) > height * SAME_HEIGHT:
        return False
    return _undoes(look, previous[0].mark, step) and has_gone(step, previous[0].mark, look)


def _undoes(look: Look, since: Mark, event: Event) -> bool:
    """Whether the bytes that moved since a build are those of the event, the other way."""
    if event.compared is None:
        return True
    change = look.holdings.change(since.id, look.point.mark.id)
    return are_alike(look.holdings.change(*event.compared), change, reverse=True)


def _unexplained(rule: Settings, undone: list[tuple[int, int]], before: int, after: int) -> int:
    """The part of a change that is no recovery of the steps that are `undone`."""
    change = after - before
    back = [(old, new) for old, new in undone if (new - old) * change < 0]
    expected = before - sum(new - old for old, new in back)
    if change < 0:
        return min(after - expected, 0)
    expected = min(expected, max((old for old, _ in back), default=before))
    if rule.is_step(expected, max(after, expected)):
        return change
    # Clearly more than a drop took away is growth, whatever part of it is a return.
    return change if after - expected > (expected - before) * SAME_HEIGHT else 0


KIND = StepRule()
