"""Explain the difference between two installs. The document is that of two builds."""

import shlex
from collections.abc import Iterator, Sequence

from msgspec import structs

from sizetrack.explain.compare import MOST_ROWS, explain
from sizetrack.explain.findings import dependencies
from sizetrack.explain.shifts import Shift, claim_moves, find_shifts
from sizetrack.explain.words import forms
from sizetrack.explain.words.finding import phrase, sentences
from sizetrack.explain.words.summary import PlainTopic, Told, summarise
from sizetrack.model.comparison import Cause, Change, Comparison, Evidence, Row, Side
from sizetrack.model.footprint import Footprint
from sizetrack.model.quantities import Measure
from sizetrack.model.report import Report


def compare_installs(
    reports: Sequence[Report],
    footprints: Sequence[Footprint],
    size: Measure = "download",
    repository: str = "",
    most_rows: int = MOST_ROWS,
) -> Comparison:
    """Each pair has the old one first."""
    own, told = explain(reports[0], reports[1], "", size, repository, most_rows, copies=True)
    return _with_dependencies(own, told, *footprints)


def _with_dependencies(
    own: Comparison, told: list[Told], old: Footprint, new: Footprint
) -> Comparison:
    size = own.size
    shifts = find_shifts(old, new)
    kept = claim_moves(shifts, told)
    causes = [*(each.cause for each in kept), *(_cause(shift, size) for shift in shifts)]
    causes.sort(key=lambda cause: (-abs(cause.delta(size)), cause.kind, cause.subject))
    before, after = _side(own.old, old), _side(own.new, new)
    unknown = sorted({p.name for p in (*old.packages, *new.packages) if p.unmeasured})
    doubts = [forms.WHOLE_UNKNOWN(packages=unknown)] if unknown else []
    summary = sentences([forms.UNCHANGED(subject=forms.THE_INSTALL(is_whole=not unknown)), *doubts])
    if causes:
        topics = [PlainTopic(e.cause.delta(size), abs(e.cause.delta(size)), e.lead) for e in kept]
        summary = summarise(
            forms.WITH_DEPENDENCIES(is_whole=not unknown),
            (before, after),
            size,
            topics + dependencies.topics_of(shifts, size),
            before=[dependencies.division(old, new, size)],
            opening=None,
            after=lambda *_: doubts,
        )
    return structs.replace(
        own,
        old=before,
        new=after,
        download_delta=new.download_bytes - old.download_bytes,
        installed_delta=new.installed_bytes - old.installed_bytes,
        summary=summary,
        causes=causes,
        changes=[*own.changes, *_next_step(shifts, new, size)],
        notes=[*own.notes, *_settings(old, new), *dict.fromkeys(old.notes + new.notes)],
    )


def compare_resolutions(old: Footprint, new: Footprint) -> Comparison:
    """Of one wheel, on two days."""
    side = Side(new.packages[0].filename, "", "", 0, 0)
    same = Comparison(side, side, "", "download", 0, 0, "", [], [], "", [])
    return _with_dependencies(same, [], old, new)


def _side(side: Side, footprint: Footprint) -> Side:
    return structs.replace(
        side, download_bytes=footprint.download_bytes, installed_bytes=footprint.installed_bytes
    )


def _cause(shift: Shift, size: Measure) -> Cause:
    offsets = (each.cause for each in shift.offsets)
    parts = [(cause.label, cause.installed_delta, cause.download_delta) for cause in offsets]
    for package, sign in ((shift.old, -1), (shift.new, 1)):
        if package:
            sizes = package.sizes * sign
            parts.append((package.filename or package.name, sizes.installed, sizes.download))
    net = shift.net
    rows = [Row(*part, share=part[1] / net.installed if net.installed else 0) for part in parts]
    return Cause(
        kind=shift.kind,
        subject=shift.subject,
        download_delta=net.download,
        installed_delta=net.installed,
        text=sentences([dependencies.finding_of(shift, size)]),
        label=phrase(dependencies.label_of(shift)),
        moved=bool(shift.offsets),
        evidence=[Evidence("packages", "Packages", "installed", rows, 0, 1)],
    )


def _next_step(shifts: Sequence[Shift], new: Footprint, size: Measure) -> Iterator[Change]:
    for shift in sorted(shifts, key=lambda shift: -abs(shift.net[size])):
        old, now = shift.old, shift.new
        if old and now and old.version != now.version and old.filename and now.filename:
            pins = [f"{package.name}=={package.version}" for package in (old, now)]
            command = [
                "sizetrack",
                "diff",
                *pins,
                "--python",
                new.python,
                "--platform",
                new.platform,
            ]
            yield Change("next", f"To open the largest changed dependency: {shlex.join(command)}")
            return


def _settings(old: Footprint, new: Footprint) -> list[str]:
    if old.setting == new.setting:
        return [f"Both installs are for {new.setting}."]
    return [f"The old install is for {old.setting}; the new one for {new.setting}."]
