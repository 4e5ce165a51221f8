"""`sizetrack check`: the gate's ruling on a file, with the causes and remedies of a failure."""

from msgspec import Struct

from sizetrack.explain.advice.advise import advise
from sizetrack.explain.advice.markdown import plan_lines
from sizetrack.explain.advice.options import Remedy
from sizetrack.explain.advice.plan import Plan
from sizetrack.explain.compare import compare
from sizetrack.explain.comparison import Comparison
from sizetrack.explain.gpus.coverage import Coverage
from sizetrack.explain.markdown import escape, to_markdown
from sizetrack.gate import Check, Gate, rule_on
from sizetrack.limits import Headroom
from sizetrack.measure.report import Report
from sizetrack.quantities import QUANTITY_NAMES, Measure
from sizetrack.sizes import format_size
from sizetrack.watch.points import Mark, Point

_MOST_REMEDIES = 5


class FileVerdict(Struct, frozen=True):
    """A failure comes with causes if there is a baseline, and with remedies if it is too big."""

    filename: str
    passed: bool
    checks: list[Check]
    comparison: Comparison | None
    advice: list[Remedy]
    plan: Plan | None = None  # for the ceiling that it is furthest over


def check(report: Report, gate: Gate, baseline: Report | None) -> FileVerdict:
    before = Point.of(baseline, Mark("", 1)) if baseline else None
    ruling = rule_on(gate, Point.of(report, Mark("", 2)), before, coverage=Coverage.of(report))
    rooms = [room for _, room in sorted(ruling.rooms, key=lambda row: row[0].id)]
    checks = [*(_ceiling(report, room) for room in rooms), *ruling.demands]
    comparison = compare(baseline, report) if baseline and not ruling.passed else None
    if not ruling.exceeded:
        return FileVerdict(report.filename, ruling.passed, checks, comparison, [])
    rule, room = ruling.exceeded[0]
    size: Measure = "download" if room.applies_to == "download" else "installed"
    required = [arch for arch in gate.archs if arch in report.gpu_archs]
    advice = advise(report, size=size, target=rule.limit, keep_archs=required)
    remedies = advice.advice[:_MOST_REMEDIES]
    return FileVerdict(report.filename, False, checks, comparison, remedies, advice.plan)


def verdict_to_markdown(verdict: FileVerdict) -> str:
    result = "passed" if verdict.passed else "failed"
    lines = [f"### Size check {result}: {escape(verdict.filename)}", ""]
    lines += [f"- {'' if c.passed else '**Fails:** '}{escape(c.text)}" for c in verdict.checks]
    if verdict.comparison:
        lines += ["", to_markdown(verdict.comparison)]
    if verdict.plan:
        lines += ["", *plan_lines(verdict.plan)]
    return "\n".join(lines).rstrip() + "\n\n"


def _ceiling(report: Report, room: Headroom) -> Check:
    what = QUANTITY_NAMES[room.applies_to]
    if room.applies_to in ("binary", "span") and report.binaries:
        by_span = room.applies_to == "span"
        largest = max(report.binaries, key=lambda b: b.facts.mapped_span if by_span else b.bytes)
        what += f" ({largest.name})"
    text = f"The {what} is {format_size(room.used_bytes)}, {room.text}."
    return Check(f"max_{room.applies_to}", room.headroom_bytes >= 0, text)
