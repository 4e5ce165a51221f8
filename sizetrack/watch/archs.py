"""Archs that were lost or gained, whatever their bytes."""

from collections.abc import Container
from itertools import pairwise

from sizetrack.text import natural_key
from sizetrack.watch.model import Event, Point, Rule


def find_arch_changes(points: list[Point], rule: Rule, accepted: Container[int]) -> list[Event]:
    events: list[Event] = []
    # Changes that stand, each with the archs that have yet to change back.
    standing: list[tuple[Event, set[str]]] = []
    for good, bad in pairwise(points):
        # Another analyser may see more archs, or give them another owner, but it hides none.
        alike = good.analyser == bad.analyser
        lost = set(good.archs - (bad.archs if alike else bad.archs | bad.all_archs))
        gained = set(bad.archs - good.archs)
        for event, archs in standing:
            back = archs & (gained if event.kind == "arch_lost" else lost)
            archs -= back
            gained -= back  # a return is no gain, but a loss is a loss however new the arch was
            if back and not archs:
                event.recovered = bad.id
        for kind, changed in (("arch_gained", gained if alike else set()), ("arch_lost", lost)):
            if changed:
                subject = " ".join(sorted(changed, key=natural_key))
                sizes = good.sizes["download"], bad.sizes["download"]
                events.append(Event(rule.id, kind, good.id, bad.id, *sizes, subject))
                if bad.id not in accepted:
                    standing.append((events[-1], changed))
    return events
