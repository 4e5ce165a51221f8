"""Explain the difference between two installs. The document is that of two builds."""

import shlex
from collections.abc import Iterator, Sequence

from msgspec import structs

from sizetrack.explain.comparison import Cause, Change, Comparison, Evidence, Row, Side
from sizetrack.explain.dependencies import wording
from sizetrack.explain.dependencies.shifts import Shift, claim_moves, find_shifts
from sizetrack.explain.words.summary import headline
from sizetrack.footprint.document import Footprint
from sizetrack.quantities import Measure
from sizetrack.text import join_words


def add_dependencies(own: Comparison, old: Footprint, new: Footprint) -> Comparison:
    """`own` compares the two wheels themselves, whole and with evidence."""
    size = own.size
    shifts = find_shifts(old, new)
    kept = claim_moves(shifts, own.causes)
    causes = [*kept, *(_cause(shift, size) for shift in shifts)]
    causes.sort(key=lambda cause: (-abs(cause.delta(size)), cause.kind, cause.subject))
    before, after = _side(own.old, old), _side(own.new, new)
    unknown = sorted({p.name for p in (*old.packages, *new.packages) if p.unmeasured})
    lines = [f"{'What was measured of the' if unknown else 'The'} install did not change in size."]
    if causes:
        what = "the measured part of the install" if unknown else "the install"
        lines = [f"{headline(f'With dependencies, {what}', before, after, size)}."]
        lines += [wording.division(old, new, size), *wording.story(shifts, kept, size)]
    if unknown:
        lines.append(f"The whole change is unknown, for want of a size for {join_words(unknown)}.")
    return structs.replace(
        own,
        old=before,
        new=after,
        download_delta=new.download_bytes - old.download_bytes,
        installed_delta=new.installed_bytes - old.installed_bytes,
        summary=" ".join(lines),
        causes=causes,
        changes=[*own.changes, *_next_step(shifts, new, size)],
        notes=[*own.notes, *_settings(old, new), *dict.fromkeys(old.notes + new.notes)],
    )


def compare_resolutions(old: Footprint, new: Footprint) -> Comparison:
    """Of one wheel, on two days."""
    side = Side(new.packages[0].filename, "", "", 0, 0)
    same = Comparison(side, side, "", "download", 0, 0, "", [], [], "", [])
    return add_dependencies(same, old, new)


def _side(side: Side, footprint: Footprint) -> Side:
    return structs.replace(
        side, download_bytes=footprint.download_bytes, installed_bytes=footprint.installed_bytes
    )


def _cause(shift: Shift, size: Measure) -> Cause:
    parts = [(c.label, c.installed_delta, c.download_delta) for c in shift.offsets]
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
        text=wording.sentence_of(shift, size),
        label=wording.label_of(shift),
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
