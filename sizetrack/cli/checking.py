"""`sizetrack check`: the gate's ruling on a file, with the causes and remedies of a failure."""

from msgspec import Struct

from sizetrack.explain.advice import advise
from sizetrack.explain.compare import compare
from sizetrack.explain.comparison import Comparison
from sizetrack.explain.remedies import Remedy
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


def check(report: Report, gate: Gate, baseline: Report | None) -> FileVerdict:
    before = Point.of(baseline, Mark("", 1)) if baseline else None
    ruling = rule_on(gate, Point.of(report, Mark("", 2)), before)
    rooms = [room for _, room in sorted(ruling.rooms, key=lambda row: row[0].id)]
    checks = [*(_ceiling(report, room) for room in rooms), *ruling.demands]
    comparison = compare(baseline, report) if baseline and not ruling.passed else None
    advice = []
    if over := {room.applies_to for _, room in ruling.exceeded}:
        size: Measure = "download" if "download" in over else "installed"
        advice = advise(report, size=size).advice[:_MOST_REMEDIES]
    return FileVerdict(report.filename, ruling.passed, checks, comparison, advice)


def _ceiling(report: Report, room: Headroom) -> Check:
    what = QUANTITY_NAMES[room.applies_to]
    if room.applies_to in ("binary", "span") and report.binaries:
        by_span = room.applies_to == "span"
        largest = max(report.binaries, key=lambda b: b.facts.mapped_span if by_span else b.bytes)
        what += f" ({largest.name})"
    text = f"The {what} is {format_size(room.used_bytes)}, {room.text}."
    return Check(f"max_{room.applies_to}", room.headroom_bytes >= 0, text)
