"""The document of `sizetrack check`, and a ruling as its list of checks."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from sizetrack.advice.options import Remedy
from sizetrack.advice.plan import Plan
from sizetrack.model.comparison import Comparison
from sizetrack.model.footprint import Footprint
from sizetrack.model.limits import Headroom
from sizetrack.model.quantities import QUANTITY_NAMES, Sizes
from sizetrack.model.report import Report
from sizetrack.model.verdicts import Check, Outcome
from sizetrack.sizes import format_size
from sizetrack.text import join_words
from sizetrack.watch.events import Settings
from sizetrack.watch.gate.ruling import Ruling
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
    sizes: Sizes | None = None
    baseline: str = ""  # its file name
    baseline_sizes: Sizes | None = None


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
        text = "It grew by less than a project's default rules mind."
        checks.append(Check("max_growth", True, text))
    return checks + [_install(each, is_whole) for each in footprints[:1]]


def _changes(ruling: Ruling) -> Iterator[Check]:
    for trouble, blocks in ruling.troubles:
        event, kind = trouble.event, kind_of(trouble.event)
        if kind.is_harm:
            flags = " ".join(f"--allow-loss {arch}" for arch in kind.lost(event, ()))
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
