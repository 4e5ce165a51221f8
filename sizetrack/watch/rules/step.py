"""A size that changes from one build to the next."""

from sizetrack.sizes import format_change, format_size
from sizetrack.watch.events import Event, Settings
from sizetrack.watch.kinds import EventKind, Look, RuleKind, the_size
from sizetrack.watch.points import Mark, Point
from sizetrack.watch.shapes import are_alike

_SAME_HEIGHT = 0.1
# After this many builds a smaller size is the normal one, and leaving it is a step.
_DROP_SETTLES = 5


class Rise(EventKind):
    name, rank = "step", 30
    blocks = is_jump = True

    def title(self, event: Event) -> str:
        return f"{event.gauge.name} grew by {_change(event)}"

    def undone(self, events: list[Event], look: Look) -> list[Event]:
        """The size is back; or else other growth has come since, and this step was taken out."""
        return super().undone(events, look) or [e for e in events if _is_reverted(e, look)][-1:]

    def breaks(self, event: Event, rule: Settings, now: Look) -> bool:
        return event.gauge != rule.gauge or rule.is_step(event.before, event.after)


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
    events = (Rise(), Drop(), DependencyGrowth())

    def text(self, rule: Settings) -> str:
        change = f"changes by at least {thresholds(rule)}"
        return f"{the_size(rule)} {change} from one build to the next"

    def lookback(self, rule: Settings) -> int:
        return _DROP_SETTLES

    def find(self, rule: Settings, look: Look) -> list[Event]:
        previous, after = look.previous(rule.gauge), rule.gauge.read(look.point)
        if previous is None or after is None:
            return []
        good, before = previous
        if not rule.is_step(before, before + _unexplained(rule, look, before, after)):
            return []
        margin = int(min(rule.threshold(before) - 1, abs(after - before) / 2))
        kind, level = ("step", before + margin) if after > before else ("drop", before - margin)
        return [Event(kind, rule.id, rule.gauge, good.mark, look.point.mark, before, after, level)]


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
    if abs(previous[1] - after - height) > height * _SAME_HEIGHT:
        return False
    return _undoes(look, previous[0].mark, step)


def _undoes(look: Look, since: Mark, event: Event) -> bool:
    """Whether the bytes that moved since a build are those of the event, the other way."""
    if event.compared is None:
        return True
    change = look.shape_of(since.id, look.point.mark.id)
    return are_alike(look.shape_of(*event.compared), change, reverse=True)


def _unexplained(rule: Settings, look: Look, before: int, after: int) -> int:
    """The part of a change that is no recovery."""
    undone = [e for e in look.undone if (e.rule, e.gauge) == (rule.id, rule.gauge)]
    change = after - before
    back = [event for event in undone if (event.after - event.before) * change < 0]
    expected = before - sum(event.after - event.before for event in back)
    if change < 0:
        return min(after - expected, 0)
    expected = min(expected, max((event.before for event in back), default=before))
    if rule.is_step(expected, max(after, expected)):
        return change
    # Clearly more than a drop took away is growth, whatever part of it is a return.
    return change if after - expected > (expected - before) * _SAME_HEIGHT else 0


KIND = StepRule()
