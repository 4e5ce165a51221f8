"""What two builds do not show, though a rule needs it. Each sentence says how to supply it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sizetrack.model.archs import list_archs
from sizetrack.model.footprint import Footprint
from sizetrack.model.nested import nested_archives
from sizetrack.model.quantities import MEASURES, Quantity
from sizetrack.model.report import UNKNOWN, Binary, Report
from sizetrack.text import join_words
from sizetrack.watch.events import Settings
from sizetrack.watch.points import Point

# An archive inside a build could hold a binary of this many times its own size.
_UNPACKED = 10


@dataclass(frozen=True)
class Subject:
    """A build before the gate. Its report need not have its detail."""

    point: Point
    report: Report
    doubts: Mapping[Quantity, str] = field(default_factory=dict)  # why a size is lacking or partial


def doubt_about(footprint: Footprint) -> str:
    """Empty if it is complete."""
    unmeasured = [f"{p.name} ({p.unmeasured})" for p in footprint.packages if p.unmeasured]
    if not unmeasured:
        return ""
    root = footprint.packages[0]
    return (
        f"The size of {root.name} {root.version} with its dependencies leaves out "
        f"{join_words(unmeasured)}. Put a wheel of each on the index, or on one of pip's "
        "extra indexes, and require it by name."
    )


def blind_spots(
    rules: Sequence[Settings], limits_growth: bool, build: Subject, baseline: Subject | None
) -> Iterator[str]:
    ceilings = [rule for rule in rules if rule.kind == "ceiling"]
    changes = [rule for rule in rules if rule.kind in ("step", "creep")] if baseline else []
    compared = {gauge.quantity for rule in changes for gauge in rule.gauges}
    compared |= {*MEASURES} if limits_growth else set()
    for quantity, doubt in build.doubts.items():
        if quantity in compared or any(rule.gauge.quantity == quantity for rule in ceilings):
            yield doubt
    for rule in ceilings:
        yield from _unread_binaries(rule, build.report)
    if baseline is None:
        return
    yield from (doubt for quantity, doubt in baseline.doubts.items() if quantity in compared)
    for gauge in (rule.gauge for rule in (*ceilings, *changes) if rule.gauge.binary):
        if gauge.read(build.point) is None and gauge.read(baseline.point) is not None:
            yield (
                f"A rule watches {gauge.binary}, which the baseline has and this build does not. "
                "If it was renamed, change the rule."
            )
    if any(rule.kind == "arch" for rule in rules):
        yield from _hidden_losses(build, baseline)


def _unread_binaries(rule: Settings, report: Report) -> Iterator[str]:
    if rule.limit is None or rule.gauge.quantity not in ("binary", "span") or rule.gauge.binary:
        return
    limit = rule.limit
    for binary in report.binaries if rule.gauge.quantity == "span" else ():
        if binary.bytes > limit.bytes and UNKNOWN in binary.sections:
            yield f"{binary.path} is damaged, so it may be over {limit.title}. Build it again."
    for archive in nested_archives(report):
        if archive.bytes * _UNPACKED > limit.bytes:
            yield (
                f"{archive.path} is an archive, and is not opened. It may hold a binary that is "
                f"over {limit.title}; check it by itself."
            )


def _hidden_losses(build: Subject, baseline: Subject) -> Iterator[str]:
    kept = {binary.path for binary in build.report.binaries if _is_unread(binary)}
    for binary in filter(_is_unread, baseline.report.binaries):
        if binary.path not in kept:
            yield (
                f"Part of {binary.path} in the baseline cannot be read, so an arch may have been "
                "lost with it. Compare with another build."
            )
    old, new = baseline.point, build.point
    if old.analyser != new.analyser and (lost := (old.archs - new.archs) & new.all_archs):
        yield (
            f"The baseline was counted by another analyser, so {list_archs(lost)} may be lost or "
            "only counted differently. Measure the baseline again, as `sizetrack remeasure` does."
        )
    if files := _unjudged_files(old, new):
        yield (
            f"Some GPUs get no working code from {join_words(files)}, and the baseline's report "
            "cannot show whether that is new. Measure it again, as `sizetrack remeasure` does."
        )


def _unjudged_files(old: Point, new: Point) -> list[str]:
    if new.gaps is None:
        return []
    if old.gaps is None:
        return sorted({gap.file for gap in new.gaps.files}) if old.archs else []
    found = new.gaps.since(old.gaps) if old.analyser != new.analyser else {}
    return sorted({file for files in found.values() for file in files})


def _is_unread(binary: Binary) -> bool:
    return UNKNOWN in binary.sections or UNKNOWN in binary.archs
