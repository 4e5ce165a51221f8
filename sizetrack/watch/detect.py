"""Apply rules to one series. The same points and rules always give the same events."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date

from sizetrack.watch.archs import find_arch_changes
from sizetrack.watch.ceilings import find_crossings, find_forecasts
from sizetrack.watch.model import Event, Point, Rule, values_of
from sizetrack.watch.steps import find_creep, find_steps

DEFAULT_STEP = Rule(0, "step", min_bytes=10**6, min_percent=1)


def detect(
    points: list[Point], rules: list[Rule], accepted: Collection[tuple[int, int]] = ()
) -> list[Event]:
    """`points` are in order. `accepted` holds the rule and first bad build of accepted events."""
    events = []
    for rule in rules:
        normal = {build for accepted_rule, build in accepted if accepted_rule == rule.id}
        if rule.kind == "step":
            events += find_steps(values_of(points, rule), rule, normal)
        elif rule.kind == "creep":
            events += find_creep(values_of(points, rule), rule, _step_for(rule, rules), normal)
        elif rule.kind == "arch":
            events += find_arch_changes(points, rule, normal)
        elif rule.kind == "ceiling" and rule.limit:
            events += find_crossings(values_of(points, rule), rule, rule.limit)
        elif rule.kind == "forecast":
            for ceiling in [rule] if rule.limit else rules:
                if ceiling.limit and (ceiling is rule or ceiling.kind == "ceiling"):
                    found = find_forecasts(values_of(points, ceiling), rule, ceiling.limit)
                    events += [replace(event, sized_by=ceiling.id) for event in found]
    return [event for event in events if not _is_repair(event, events, points, rules)]


def _is_repair(step: Event, events: list[Event], points: list[Point], rules: list[Rule]) -> bool:
    """A lost arch that returns brings back its bytes. That is a recovery, and no new step."""
    if step.kind != "step":
        return False
    last_good = {e.good for e in events if e.kind == "arch_lost" and e.recovered == step.bad}
    rule = next(rule for rule in rules if rule.id == step.rule)
    sizes = (
        values_of([point for point in points if point.id in last_good], rule) if last_good else []
    )
    return any(step.after <= size or not rule.is_step(size, step.after) for _, size in sizes)


def is_silent(last_news: date, today: date, rule: Rule) -> bool:
    return (today - last_news).days >= rule.days


def _step_for(creep: Rule, rules: list[Rule]) -> Rule:
    """Creep leaves out what the step rule on the same size reports."""
    same = (
        r for r in rules if (r.kind, r.quantity, r.binary) == ("step", creep.quantity, creep.binary)
    )
    return next(same, DEFAULT_STEP)
