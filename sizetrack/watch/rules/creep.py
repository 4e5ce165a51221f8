"""Growth that hides between steps."""

from itertools import pairwise

from sizetrack.sizes import format_change, format_size
from sizetrack.watch.events import Event, Settings
from sizetrack.watch.growth import Increase
from sizetrack.watch.kinds import Look, RuleKind, the_size
from sizetrack.watch.points import Gauge, Point
from sizetrack.watch.rules.step import StepRule, thresholds

# While nobody has accepted it, creep is told again only when it has gone this many times as far.
_AGAIN = 3
_DEFAULT_STEP = Settings(0, "step", **StepRule.settings)  # type: ignore[arg-type]

Values = list[tuple[Point, int]]


class Creep(Increase):
    """Its amount is the growth outside steps."""

    name, rank = "creep", 50

    def title(self, event: Event) -> str:
        percent = format_change(event.before, event.before + event.amount)
        return f"{event.gauge.name} crept up by {format_size(event.amount)} ({percent})"

    def breaks(self, event: Event, rule: Settings, now: Look) -> bool:
        return event.gauge != rule.gauge or event.amount >= rule.threshold(event.before)

    def bytes(self, event: Event) -> float:
        return event.amount

    def weight(self, event: Event) -> float:
        """A larger variant needs longer to reach the same percentage, so rates are compared."""
        return event.amount / max((event.bad.day - (event.good or event.bad).day).days, 1)


class CreepRule(RuleKind):
    name, order = "creep", 40
    settings = {"min_bytes": None, "min_percent": 3, "builds": 90}
    default = {}
    events = (Creep(),)

    def text(self, rule: Settings) -> str:
        growth = f"grows by {thresholds(rule)} outside steps"
        return f"{the_size(rule)} {growth} within {rule.builds} builds"

    def lookback(self, rule: Settings) -> int:
        return rule.builds

    def find(self, rule: Settings, look: Look) -> list[Event]:
        values = _since_last_creep(rule, look)
        if len(values) < 2 or values[-1][0] is not look.point:
            return []
        (first, before), (point, after) = values[0], values[-1]
        stretches = _between_steps(values, rule, look)
        growth = sum(map(_growth, stretches))
        told = [event.amount for event in look.lasting("creep", rule) if not event.accepted]
        if after <= before or growth < max([rule.threshold(before), *(t * _AGAIN for t in told)]):
            return []
        event = Event("creep", rule.id, rule.gauge, first.mark, point.mark, before, after)
        event.level, event.amount = min(before + growth // 2, after - growth // 2), growth
        steepest = max(stretches, key=_growth)
        event.stretch = steepest[0][0].mark.id, steepest[-1][0].mark.id
        return [event]


def _since_last_creep(rule: Settings, look: Look) -> Values:
    values = look.values(rule.gauge, rule.builds)
    ends = [e.bad for e in look.earlier if (e.kind, e.rule) == ("creep", rule.id)]
    if not ends:
        return values
    last = max(ends)
    return [(point, value) for point, value in values if point.mark >= last]


def _between_steps(values: Values, creep: Settings, look: Look) -> list[Values]:
    """Creep leaves out what the step rule on the same size reports, or once reported."""
    same = (rule for rule in look.rules if rule.kind == "step" and creep.gauge in rule.gauges)
    step = next(same, _DEFAULT_STEP)
    reported = {e.bad.id for e in look.earlier if (e.kind, e.gauge) == ("step", creep.gauge)}
    stretches = [values[:1]]
    for (last, before), (point, after) in pairwise(values):
        rises = (_rises(step, gauge, last, point) for gauge in step.gauges if step.both_sizes)
        if point.mark.id in reported or step.is_step(before, after) or any(rises):
            stretches.append([])
        stretches[-1].append((point, after))
    return stretches


def _rises(step: Settings, gauge: Gauge, last: Point, point: Point) -> bool:
    before, after = gauge.read(last) or 0, gauge.read(point) or 0
    return after > before and step.is_step(before, after)


def _growth(stretch: Values) -> int:
    return stretch[-1][1] - stretch[0][1]


KIND = CreepRule()
