"""Archs that the project's own code lost or gained, whatever their bytes."""

from sizetrack.model.archs import Arch, in_order
from sizetrack.text import join_words
from sizetrack.watch.events import Event, Settings
from sizetrack.watch.kinds import EventKind, Look, RuleKind
from sizetrack.watch.points import Gauge, Point


class ArchLost(EventKind):
    name, rank = "arch_lost", 10
    blocks = is_jump = is_harm = True

    def title(self, event: Event) -> str:
        return f"lost {_with_gpus(event)}"

    def holds(self, event: Event, point: Point) -> bool:
        return not point.archs.issuperset(event.subject.split())

    def bytes(self, event: Event) -> float:
        return 1  # the same archs are the same event

    def spares(self, event: Event, good: Point, bad: Point) -> bool:
        return good.archs == bad.archs


class ArchGained(ArchLost):
    name, rank = "arch_gained", 70
    blocks = is_harm = False

    def title(self, event: Event) -> str:
        return f"gained {_with_gpus(event)}"

    def holds(self, event: Event, point: Point) -> bool:
        return not point.archs.isdisjoint(event.subject.split())


class ArchRule(RuleKind):
    name, order = "arch", 50
    default = {}
    events = (ArchLost(), ArchGained())

    def text(self, rule: Settings) -> str:
        return "an arch is lost or gained"

    def find(self, rule: Settings, look: Look) -> list[Event]:
        if not look.past:
            return []
        good, bad = look.past[-1], look.point
        lost, gained = good.archs - bad.archs, bad.archs - good.archs
        if good.analyser != bad.analyser:
            # Another analyser may see more archs, or give them another owner, but it hides none.
            lost, gained = lost - bad.all_archs, frozenset()
        # A return is no gain, but a loss is a loss however new the arch was.
        missed = (e for e in look.standing if e.kind == "arch_lost" and not e.accepted)
        gained -= {arch for event in missed for arch in event.subject.split()}
        sizes = good.sizes.get("download", 0), bad.sizes.get("download", 0)
        return [
            Event(kind, rule.id, Gauge(), good.mark, bad.mark, *sizes, 0, " ".join(in_order(archs)))
            for kind, archs in (("arch_gained", gained), ("arch_lost", lost))
            if archs
        ]


def _with_gpus(event: Event) -> str:
    return join_words(Arch.of(name).with_gpus for name in event.subject.split())


KIND = ArchRule()
