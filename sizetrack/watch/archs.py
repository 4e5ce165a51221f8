"""Archs that were lost or gained, whatever their bytes."""

from collections.abc import Container
from itertools import pairwise

from sizetrack.text import join_words, natural_key
from sizetrack.watch.model import Event, Point, Rule


def find_arch_changes(points: list[Point], rule: Rule, accepted: Container[int]) -> list[Event]:
    events: list[Event] = []
    missing: list[tuple[Event, set[str]]] = []
    for good, bad in pairwise(points):
        if good.analyser != bad.analyser:
            continue  # it may only have learnt to see them
        # An arch that only a vendor library still has is lost to users all the same.
        lost = (good.archs - bad.archs) | (good.own_archs - bad.own_archs)
        gained = set((bad.archs - good.archs) | (bad.own_archs - good.own_archs)) - lost
        for event, archs in missing:
            back = archs & gained
            archs -= back
            gained -= back
            if back and not archs:
                event.recovered = bad.id
        for kind, changed in (("arch_gained", gained), ("arch_lost", lost)):
            if changed:
                subject = join_words(sorted(changed, key=natural_key), most=12)
                sizes = good.sizes["download"], bad.sizes["download"]
                events.append(Event(rule.id, kind, good.id, bad.id, *sizes, subject))
        if lost and bad.id not in accepted:
            missing.append((events[-1], set(lost)))
    return events
