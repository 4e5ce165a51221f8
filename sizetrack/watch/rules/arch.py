"""Archs that the project's own code, or one of its source files, lost or gained."""

from collections.abc import Collection, Iterable

from sizetrack.model.archs import Arch, in_order, is_misread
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

    def lost(self, event: Event, allowed: Collection[str]) -> list[str]:
        return [arch for arch in event.subject.split() if arch not in allowed]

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


class CodeLost(ArchLost):
    """Its subject is a line of GPUs, and then a line for each source file."""

    name, rank = "code_lost", 11

    def title(self, event: Event) -> str:
        gpus, *files = event.subject.split("\n")
        named = (Arch.of(name).with_gpus for name in _fewest(gpus.split()))
        return f"has no working code for {join_words(named)} in {join_words(files)}"

    def holds(self, event: Event, point: Point) -> bool:
        gpus, *files = event.subject.split("\n")
        return point.gaps is None or any(
            gap.file in files and not gap.gpus.isdisjoint(gpus.split()) for gap in point.gaps.files
        )

    def lost(self, event: Event, allowed: Collection[str]) -> list[str]:
        return _fewest(_beyond(event.subject.partition("\n")[0].split(), allowed))

    def spares(self, event: Event, good: Point, bad: Point) -> bool:
        return good.gaps == bad.gaps


class ArchRule(RuleKind):
    name, order = "arch", 50
    default = {}
    events = (ArchLost(), CodeLost(), ArchGained())

    def text(self, rule: Settings) -> str:
        return "an arch is lost or gained"

    def find(self, rule: Settings, look: Look) -> list[Event]:
        if not look.past:
            return []
        good, bad = look.past[-1], look.point
        lost, gained = good.archs - bad.archs, bad.archs - good.archs
        if good.analyser != bad.analyser:
            # Another analyser may see more archs, or give them another owner, but it hides none.
            seen = {Arch.of(arch).processor for arch in bad.all_archs} | bad.all_archs
            lost, gained = frozenset(a for a in lost - seen if not is_misread(a)), frozenset()
        # A return is no gain, but a loss is a loss however new the arch was.
        missed = (e for e in look.standing if e.kind == "arch_lost" and not e.accepted)
        gained -= {arch for event in missed for arch in event.subject.split()}
        sizes = good.sizes.get("download", 0), bad.sizes.get("download", 0)
        subjects = {
            "arch_gained": " ".join(in_order(gained)),
            "arch_lost": " ".join(in_order(lost)),
            "code_lost": _code_lost(good, bad, lost) if good.analyser == bad.analyser else "",
        }
        return [
            Event(kind, rule.id, Gauge(), good.mark, bad.mark, *sizes, 0, subject)
            for kind, subject in subjects.items()
            if subject
        ]


def _code_lost(good: Point, bad: Point, lost: Collection[str]) -> str:
    """Without the GPUs that are told of already, since their whole arch is lost."""
    found = bad.gaps.since(good.gaps) if good.gaps and bad.gaps else {}
    gpus = _beyond(found, [arch for arch in lost if not Arch.of(arch).is_ptx])
    files = sorted({file for gpu in gpus for file in found[gpu]})
    return "\n".join([" ".join(gpus), *files]) if files else ""


def _beyond(gpus: Iterable[str], archs: Collection[str]) -> list[str]:
    """Those on which none of the archs runs."""
    running = [*map(Arch.of, archs)]
    return in_order(gpu for gpu in gpus if not any(a.runs_on(Arch.of(gpu).gpu) for a in running))


def _fewest(gpus: list[str]) -> list[str]:
    """sm_80 stands for sm_86 too."""
    return [gpu for index, gpu in enumerate(gpus) if _beyond([gpu], gpus[:index])]


def _with_gpus(event: Event) -> str:
    return join_words(Arch.of(name).with_gpus for name in event.subject.split())


KIND = ArchRule()
