"""Rule on one build. Whoever asks gathers what is known of it; the decision is made only here."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from sizetrack.model.gpus.coverage import Coverage
from sizetrack.model.gpus.support import require
from sizetrack.model.limits import Headroom, headroom
from sizetrack.model.quantities import MEASURES
from sizetrack.model.verdicts import Check, Outcome
from sizetrack.sizes import Growth, format_step
from sizetrack.watch.events import Event, Settings
from sizetrack.watch.gate.unknowns import Subject, blind_spots
from sizetrack.watch.points import Point
from sizetrack.watch.rules import kind_of
from sizetrack.watch.rules.ceiling import covers

# A loss that was only found in history holds later builds back for this long.
HARM_DAYS = 90


@dataclass(frozen=True)
class Trouble:
    """An event that a build has, its own or inherited."""

    event: Event
    incident: int | None = None
    is_history: bool = False


@dataclass(frozen=True)
class Gate:
    rules: Sequence[Settings] = ()
    archs: Sequence[str] = ()  # required
    growth: Growth | None = None  # allowed since the baseline, where no rule says
    may_lose: Collection[str] = ()  # archs


@dataclass(frozen=True)
class Ruling:
    rooms: list[tuple[Settings, Headroom]]  # under each ceiling, tightest first
    exceeded: list[tuple[Settings, Headroom]]  # those that it is over, and no acceptance covers
    troubles: list[tuple[Trouble, bool]]  # not accepted; each with whether it holds the build back
    demands: list[Check]  # required archs, and growth
    unknowns: list[str]  # what is missing to judge it, and how to supply that

    @property
    def outcome(self) -> Outcome:
        is_blocked = any(blocks for _, blocks in self.troubles)
        if self.exceeded or is_blocked or not all(check.passed for check in self.demands):
            return "failed"
        return "unjudged" if self.unknowns else "passed"


def rule_on(
    gate: Gate,
    build: Subject,
    baseline: Subject | None = None,
    troubles: Sequence[Trouble] = (),
    unknowns: Sequence[str] = (),
    is_proposal: bool = False,
) -> Ruling:
    """`unknowns` are those of its history. A proposal, such as a pull request's build, does not
    answer for growth that it only inherits.
    """
    point = build.point
    coverage = Coverage.of(build.report) if gate.archs else None
    known = baseline.point.gaps.served if baseline and baseline.point.gaps else ()
    answers = [require(coverage, arch, known) for arch in gate.archs if coverage]
    demands = [Check("require_arch", a == "passed", text) for a, text in answers if a != "unjudged"]
    unknowns = [*unknowns, *(text for answer, text in answers if answer == "unjudged")]
    if baseline and gate.growth:
        demands += _limit_growth(point, baseline.point, gate.growth)
    rooms = rooms_of(point, gate.rules)
    accepted = [each.event for each in troubles if each.event.accepted]
    exceeded = [
        (rule, room)
        for rule, room in rooms
        if room.headroom_bytes < 0
        and not any(e.rule == rule.id and covers(e, room.used_bytes) for e in accepted)
    ]

    def blocks(trouble: Trouble) -> bool:
        event, kind = trouble.event, kind_of(trouble.event)
        if kind.is_state:
            return kind.blocks and any(rule.id == event.rule for rule, _ in exceeded)
        if kind.is_harm:
            is_back = point.archs if event.kind == "arch_lost" else ()
            return kind.holds(event, point) and bool(kind.lost(event, {*gate.may_lose, *is_back}))
        return kind.blocks and not (is_proposal and event.bad != point.mark)

    weighed = [
        (each, blocks(each))
        for each in troubles
        if not each.event.accepted and _counts(each, point, blocks(each))
    ]
    unseen = blind_spots(gate.rules, gate.growth is not None, build, baseline)
    return Ruling(rooms, exceeded, weighed, demands, [*dict.fromkeys([*unseen, *unknowns])])


def rooms_of(point: Point, rules: Sequence[Settings]) -> list[tuple[Settings, Headroom]]:
    rooms = [
        (rule, headroom(rule.limit, used, rule.gauge.binary))
        for rule in rules
        if rule.kind == "ceiling" and rule.limit and (used := rule.gauge.read(point)) is not None
    ]
    return sorted(rooms, key=lambda row: -row[1].used_share)


def _counts(trouble: Trouble, point: Point, blocks: bool) -> bool:
    """Jumps from before tracking began do not hold later builds back."""
    event, kind = trouble.event, kind_of(trouble.event)
    if not trouble.is_history or event.until == point.mark.moment or (kind.is_state and blocks):
        return True
    return kind.is_harm and (point.mark.day - event.bad.day).days <= HARM_DAYS


def _limit_growth(point: Point, baseline: Point, growth: Growth) -> Iterator[Check]:
    for size in MEASURES:
        old, new = baseline.sizes.get(size), point.sizes.get(size)
        if old is not None and new is not None:
            text = f"The {size} size changed by {format_step(old, new)}; it may grow by {growth}."
            yield Check(f"max_growth_{size}", new - old <= growth.allowance(old), text)
