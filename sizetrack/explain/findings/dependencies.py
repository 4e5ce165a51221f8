"""Findings about dependencies: those that came, went or changed, and bytes that only moved."""

from collections.abc import Sequence

from packaging.version import Version

from sizetrack.explain.shifts import Shift
from sizetrack.explain.words import forms
from sizetrack.explain.words.finding import Finding
from sizetrack.explain.words.summary import PlainTopic
from sizetrack.model.footprint import Footprint
from sizetrack.model.grouping import grouped
from sizetrack.model.quantities import Measure

_MOST_NAMED = 3


def label_of(shift: Shift) -> Finding:
    if shift.offsets:
        return forms.LABEL_MOVED(names=_moved(shift), is_out=bool(shift.new))
    if shift.old and shift.new:
        return forms.LABEL_CHANGED(name=shift.subject)
    return forms.LABEL_ADDED(name=shift.subject, arrived=bool(shift.new))


def finding_of(shift: Shift, size: Measure) -> Finding:
    old, new, package, delta = shift.old, shift.new, shift.package, shift.net[size]
    facts = {"name": package.name, "version": package.version, "delta": delta}
    if shift.offsets:
        return _moves([shift], size)
    if old is None:
        return forms.DEPENDENCY_ADDED(**facts, needed_by=package.required_by)
    if new is None:
        return forms.DEPENDENCY_REMOVED(**facts)
    if old.unmeasured or new.unmeasured:
        return forms.SEEMS_TO_CHANGE(name=shift.subject, delta=delta, in_old=bool(old.unmeasured))
    if old.name != new.name:
        before, after = (f"{each.name} {each.version}" for each in (old, new))
        return forms.REPLACED(old=before, new=after, delta=delta)
    if old.version == new.version:
        return forms.OTHER_WHEEL(**facts)
    is_up = Version(new.version) > Version(old.version)
    return forms.UPGRADED(name=new.name, is_up=is_up, old=old.version, new=new.version, delta=delta)


def division(old: Footprint, new: Footprint, size: Measure) -> Finding:
    own, others = (new.packages[0].sizes - old.packages[0].sizes)[size], None
    if old.complete and new.complete:
        before, after = len(old.packages) - 1, len(new.packages) - 1
        counts = forms.PACKAGE_COUNTS(old=before, new=after, is_one=after == 1)
        change = _change((new.sizes - old.sizes)[size] - own)
        others = forms.AND_DEPENDENCIES(change=change, counts=counts if before != after else None)
    return forms.DIVISION(size=size, own=_change(own), others=others)


def topics_of(shifts: Sequence[Shift], size: Measure) -> list[PlainTopic]:
    """A move is ranked by the bytes that moved, not by what it came to."""
    moving = sorted((s for s in shifts if s.outside[size]), key=lambda s: -abs(s.outside[size]))

    def sentence(shift: Shift) -> object:
        return shift if shift.kind == "dependency_changed" else (shift.kind, bool(shift.new))

    return [
        PlainTopic(
            sum(shift.net[size] for shift in alike),
            sum(abs(shift.outside[size]) for shift in alike),
            _together(alike, size),
        )
        for alike in grouped(moving, sentence).values()
    ]


def _together(shifts: Sequence[Shift], size: Measure) -> Finding:
    if len(shifts) == 1:
        return finding_of(shifts[0], size)
    if shifts[0].offsets:
        return _moves(shifts, size)
    parts: list[tuple[object, int]] = [(s.subject, s.net[size]) for s in shifts[:_MOST_NAMED]]
    if rest := shifts[_MOST_NAMED:]:
        parts.append((forms.MORE(count=len(rest)), sum(each.net[size] for each in rest)))
    names = [forms.WITH_BYTES(what=what, delta=delta, remark=None) for what, delta in parts]
    return forms.DEPENDENCIES(names=names, arrived=bool(shifts[0].new))


def _moves(shifts: Sequence[Shift], size: Measure) -> Finding:
    inside, outside = sum(s.inside[size] for s in shifts), sum(s.outside[size] for s in shifts)
    names = [shift.package.name for shift in shifts]
    return (forms.LEFT_THE_WHEEL if shifts[0].new else forms.CAME_INTO_THE_WHEEL)(
        what=[name for shift in shifts for name in _moved(shift)],
        home=forms.HOMES(names=names, only=names[0] if len(names) == 1 else None),
        inside=inside,
        outside=outside,
        net=forms.NET(delta=inside + outside, is_less=inside + outside < 0),
    )


def _moved(shift: Shift) -> list[str]:
    return [
        each.name for each in sorted(shift.offsets, key=lambda e: -abs(e.cause.installed_delta))
    ]


def _change(delta: int) -> Finding:
    return forms.CHANGED(delta=delta) if delta else forms.STAYED()
