"""The verdict of `sizetrack check`: its document, and that for a terminal or as Markdown."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from sizetrack.cli.advice_view import show_plan
from sizetrack.cli.comparison_view import show_causes
from sizetrack.cli.terminal import Terminal
from sizetrack.explain.advice.markdown import plan_lines
from sizetrack.explain.advice.options import Remedy
from sizetrack.explain.advice.plan import Plan
from sizetrack.explain.comparison import Comparison
from sizetrack.explain.markdown import escape, to_markdown
from sizetrack.footprint.document import Footprint
from sizetrack.gate.outcome import MARKS, WORDS, Outcome
from sizetrack.gate.ruling import Check, Ruling
from sizetrack.limits import Headroom
from sizetrack.measure.report import Report
from sizetrack.quantities import QUANTITY_NAMES
from sizetrack.sizes import format_size
from sizetrack.text import join_words
from sizetrack.watch.events import Settings
from sizetrack.watch.rules import kind_of


class FileVerdict(Struct, frozen=True):
    """A failure comes with causes if there is a baseline, and with remedies if it is too big."""

    filename: str
    passed: bool
    outcome: Outcome
    checks: list[Check]
    unknowns: list[str]  # what is missing to judge it, and how to supply that
    comparison: Comparison | None
    advice: list[Remedy] = []
    plan: Plan | None = None  # for the ceiling that it is furthest over


def checks_of(
    ruling: Ruling,
    reports: Sequence[Report],
    ceilings: Sequence[Settings],
    footprints: Sequence[Footprint],
    is_whole: bool,
) -> list[Check]:
    """A ceiling that nobody asked for is named only if it is passed."""
    rooms = sorted(ruling.rooms, key=lambda row: -row[0].id)
    shown = (room for rule, room in rooms if rule in ceilings or room.headroom_bytes < 0)
    checks = [*(_ceiling(reports[0], room) for room in shown), *ruling.demands, *_changes(ruling)]
    if len(reports) > 1 and not any(check.name.startswith("max_growth") for check in checks):
        text = (
            f"Against {reports[1].filename}, it grew by less than a project's default rules mind."
        )
        checks.append(Check("max_growth", True, text))
    return checks + [_install(each, is_whole) for each in footprints[:1]]


def show_verdict(verdict: FileVerdict) -> None:
    out = Terminal()
    out.say(f"{MARKS[verdict.outcome]} {verdict.filename}", "bold")
    for check in verdict.checks:
        mark, style = ("ok  ", "green") if check.passed else ("FAIL", "red")
        out.say(f"{mark} {check.text}", style, indent=2)
    for unknown in verdict.unknowns:
        out.say(f"Could not be judged: {unknown}", "yellow", indent=2)
    if verdict.comparison:
        out.say()
        out.say(verdict.comparison.summary)
        show_causes(out, verdict.comparison, most=6)
    if verdict.plan:
        out.say()
        out.say("What would shrink it", "bold")
        show_plan(out, verdict.plan)


def verdict_to_markdown(verdict: FileVerdict) -> str:
    lines = [f"### Size check {WORDS[verdict.outcome]}: {escape(verdict.filename)}", ""]
    lines += [f"- {'' if c.passed else '**Fails:** '}{escape(c.text)}" for c in verdict.checks]
    lines += [f"- **Could not be judged:** {escape(each)}" for each in verdict.unknowns]
    if verdict.comparison:
        lines += ["", to_markdown(verdict.comparison)]
    if verdict.plan:
        lines += ["", *plan_lines(verdict.plan)]
    return "\n".join(lines).rstrip() + "\n\n"


def _changes(ruling: Ruling) -> Iterator[Check]:
    for trouble, blocks in ruling.troubles:
        event, kind = trouble.event, kind_of(trouble.event)
        if kind.is_harm:
            flags = " ".join(f"--allow-loss {arch}" for arch in event.subject.split())
            way_out = f"If that is meant, add {flags}." if blocks else "That is allowed."
            yield Check("archs_lost", not blocks, f"It {kind.title(event)}. {way_out}")
        elif blocks and not kind.is_state:
            text = f"The {kind.title(event)}. --max-growth says how much is allowed."
            yield Check(f"max_growth_{event.gauge.quantity}", False, text)


def _install(footprint: Footprint, is_whole: bool) -> Check:
    largest = sorted(footprint.packages, key=lambda package: -package.download_bytes)[:3]
    names = join_words(
        f"{p.name} ({format_size(p.download_bytes)})" for p in largest if not p.unmeasured
    )
    what = "these sizes are those of" if is_whole else "the footprint is"
    text = f"Note: {what} {footprint.count}, for {footprint.setting}. The largest: {names}."
    return Check("footprint", True, text)


def _ceiling(report: Report, room: Headroom) -> Check:
    what = QUANTITY_NAMES[room.applies_to]
    if room.applies_to in ("binary", "span") and report.binaries:
        by_span = room.applies_to == "span"
        largest = max(report.binaries, key=lambda b: b.facts.mapped_span if by_span else b.bytes)
        what += f" ({largest.name})"
    text = f"The {what} is {format_size(room.used_bytes)}, {room.text}."
    return Check(f"max_{room.applies_to}", room.headroom_bytes >= 0, text)
