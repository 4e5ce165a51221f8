"""The gate before publishing: ceilings, required archs, and growth against a baseline."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec import Struct

from sizetrack.explain.advice import advise
from sizetrack.explain.compare import compare
from sizetrack.explain.comparison import Comparison
from sizetrack.explain.gpus import stand_in
from sizetrack.explain.remedies import Remedy
from sizetrack.limits import Limit, headroom, quantities
from sizetrack.measure.report import Report
from sizetrack.quantities import MEASURES, QUANTITY_NAMES, Measure
from sizetrack.sizes import Growth, format_size, format_step
from sizetrack.text import join_words, natural_key

_MOST_REMEDIES = 5


@dataclass(frozen=True)
class Gate:
    ceilings: tuple[Limit, ...] = ()
    archs: tuple[str, ...] = ()
    baseline: Report | None = None
    growth: Growth | None = None


class Check(Struct, frozen=True):
    name: str
    passed: bool
    text: str


class FileVerdict(Struct, frozen=True):
    """A failure comes with causes if there is a baseline, and with remedies if it is too big."""

    filename: str
    passed: bool
    checks: list[Check]
    comparison: Comparison | None
    advice: list[Remedy]


def check(report: Report, gate: Gate) -> FileVerdict:
    ceilings = [_ceiling(report, limit) for limit in gate.ceilings]
    checks = [*ceilings, *(_arch(report, arch) for arch in gate.archs), *_growth(report, gate)]
    passed = all(each.passed for each in checks)
    comparison = compare(gate.baseline, report) if gate.baseline and not passed else None
    over = [limit for limit, each in zip(gate.ceilings, ceilings, strict=True) if not each.passed]
    size: Measure = "download" if over and over[0].applies_to == "download" else "installed"
    advice = advise(report, size=size).advice[:_MOST_REMEDIES] if over else []
    return FileVerdict(report.filename, passed, checks, comparison, advice)


def _ceiling(report: Report, limit: Limit) -> Check:
    room = headroom(limit, quantities(report)[limit.applies_to])
    what = QUANTITY_NAMES[limit.applies_to]
    if limit.applies_to in ("binary", "span") and report.binaries:
        by_span = limit.applies_to == "span"
        largest = max(report.binaries, key=lambda b: b.facts.mapped_span if by_span else b.bytes)
        what += f" ({largest.name})"
    text = f"The {what} is {format_size(room.used_bytes)}, {room.text}."
    return Check(f"max_{limit.applies_to}", room.headroom_bytes >= 0, text)


def _arch(report: Report, arch: str) -> Check:
    """A vendor library's code for an arch does not make the project run on it."""
    if arch in report.own_archs:
        return Check("require_arch", True, f"It has {arch}.")
    has = join_words(sorted(report.own_archs, key=natural_key), most=30) or "no GPU code"
    if arch in report.gpu_archs:
        text = f"Only linked-in or bundled libraries have {arch}; the project's own code has {has}."
    else:
        text = f"It lacks {arch}; it has {has}."
        if other := stand_in(arch, report.own_archs):
            text += f" Those GPUs would run its {other}."
    return Check("require_arch", False, text)


def _growth(report: Report, gate: Gate) -> Iterator[Check]:
    if gate.baseline is None or gate.growth is None:
        return
    for size in MEASURES:
        old, new = quantities(gate.baseline)[size], quantities(report)[size]
        passed = new - old <= gate.growth.allowance(old)
        yield Check(
            f"max_growth_{size}",
            passed,
            f"The {size} size changed by {format_step(old, new)}; it may grow by {gate.growth}.",
        )
    if lost := sorted(gate.baseline.own_archs - report.own_archs, key=natural_key):
        text = f"Note: the baseline had {join_words(lost, most=30)}. --require-arch can guard that."
        yield Check("archs_lost", True, text)
