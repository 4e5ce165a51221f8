"""Steps against the previous build, and creep: the growth that hides between steps."""

from collections.abc import Container
from itertools import accumulate, pairwise

from sizetrack.watch.model import Event, Rule, Values

_UNDONE_WITHIN = 0.1


def find_steps(values: Values, rule: Rule, accepted: Container[int]) -> list[Event]:
    """A step at a build in `accepted` made the new size normal, so it cannot recover."""
    events: list[Event] = []
    standing: list[Event] = []
    for (good, before), (bad, after) in pairwise(values):
        undone = _undone(standing, before, after, rule) if after < before else []
        for step in undone:
            step.recovered = bad.id
            standing.remove(step)
        explained = sum(step.after - step.before for step in undone)
        if rule.is_step(before, after) and (
            not undone or rule.is_step(before, min(after + explained, before))
        ):
            events.append(
                Event(rule.id, "step" if after > before else "drop", good.id, bad.id, before, after)
            )
            if after > before and bad.id not in accepted:
                standing.append(events[-1])
    return events


def _undone(standing: list[Event], before: int, after: int, rule: Rule) -> list[Event]:
    """The steps that a fall undoes: the size is back, or else it fell by one step's height."""

    def is_back(step: Event) -> bool:
        left = after - step.before
        return left <= 0 or (
            left * 2 <= step.after - step.before and not rule.is_step(step.before, after)
        )

    def has_its_height(step: Event) -> bool:
        height = step.after - step.before
        return abs(before - after - height) <= height * _UNDONE_WITHIN

    return list(filter(is_back, standing)) or list(filter(has_its_height, standing))[-1:]


def find_creep(values: Values, rule: Rule, step: Rule, accepted: Container[int]) -> list[Event]:
    """Fires when the last `rule.builds` builds grew enough outside steps, then counts afresh."""
    jumps = [False, *(step.is_step(a, b) for (_, a), (_, b) in pairwise(values))]
    quiet = (
        0 if jump else b - a
        for ((_, a), (_, b)), jump in zip(pairwise(values), jumps[1:], strict=True)
    )
    crept = [0, *accumulate(quiet)]
    events: list[Event] = []
    standing: list[Event] = []
    floor = 0
    for end, (point, value) in enumerate(values):
        for event in [
            e for e in standing if value <= min(e.before + e.amount / 2, e.after - e.amount / 2)
        ]:
            event.recovered = point.id
            standing.remove(event)
        start = max(floor, end - rule.builds)
        first, base = values[start]
        growth = crept[end] - crept[start]
        if growth > 0 and value > base and rule.is_step(base, base + growth):
            cuts = [start, *(i for i in range(start + 1, end + 1) if jumps[i]), end + 1]
            a, b = max(pairwise(cuts), key=lambda cut: crept[cut[1] - 1] - crept[cut[0]])
            stretch = values[a][0].id, values[b - 1][0].id
            events.append(
                Event(
                    rule.id,
                    "creep",
                    first.id,
                    point.id,
                    base,
                    value,
                    amount=growth,
                    stretch=stretch,
                )
            )
            if point.id not in accepted:
                standing.append(events[-1])
            floor = end
    return events
