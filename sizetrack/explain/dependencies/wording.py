"""Sentences about dependencies."""

from collections.abc import Sequence

from packaging.version import Version

from sizetrack.explain.comparison import Cause
from sizetrack.explain.dependencies.shifts import Shift
from sizetrack.footprint.document import Footprint
from sizetrack.quantities import Measure
from sizetrack.sizes import format_delta, format_size
from sizetrack.text import count_of, join_words

_MOST_NAMED = 3
_NOTABLE = 0.1  # of the largest thing that is told


def label_of(shift: Shift) -> str:
    if shift.offsets:
        return f"{_moved(shift)} moved {'out' if shift.new else 'in'}"
    return f"{shift.subject} {shift.kind.removeprefix('dependency_')}"


def sentence_of(shift: Shift, size: Measure) -> str:
    old, new, delta = shift.old, shift.new, format_delta(shift.net[size])
    if shift.offsets:
        return _move(shift, size)
    if not (old and new):
        package = shift.package
        verb = f"was added, for {package.required_by}" if new else "was removed"
        return f"The dependency {package.name} {package.version} ({delta}) {verb}."
    if old.unmeasured or new.unmeasured:
        side = "old" if old.unmeasured else "new"
        return (
            f"{shift.subject} ({delta}) only seems to change: it is unmeasured in the {side} one."
        )
    if old.name != new.name:
        return f"{new.name} {new.version} took the place of {old.name} {old.version} ({delta})."
    if old.version == new.version:
        return f"The dependency {new.name} {new.version} now comes as another wheel ({delta})."
    verb = "upgraded" if Version(new.version) > Version(old.version) else "downgraded"
    return f"The dependency {new.name} was {verb} from {old.version} to {new.version} ({delta})."


def division(old: Footprint, new: Footprint, size: Measure) -> str:
    own = (new.packages[0].sizes - old.packages[0].sizes)[size]
    others = (new.sizes - old.sizes)[size] - own
    counts = len(old.packages) - 1, len(new.packages) - 1
    number = (
        f", from {counts[0]} to {count_of(counts[1], 'package')}" if len(set(counts)) > 1 else ""
    )
    if not (old.complete and new.complete):
        return f"In {size} bytes, the wheel itself {_went(own)}."
    parts = f"the wheel itself {_went(own)} and its dependencies {_went(others)}"
    return f"In {size} bytes, {parts}{number}."


def story(shifts: Sequence[Shift], own: Sequence[Cause], size: Measure) -> list[str]:
    """What moved most, largest first. A move counts for the bytes that moved, not for its net."""
    told = [
        (abs(cause.delta(size)), cause.text.partition(". ")[0].rstrip(".") + ".")
        for cause in own[:2]
    ]
    for kind in dict.fromkeys(shift.kind for shift in shifts):
        alike = [shift for shift in shifts if shift.kind == kind and shift.outside[size]]
        alike.sort(key=lambda shift: -abs(shift.outside[size]))
        if kind == "dependency_changed":
            told += [(abs(each.net[size]), sentence_of(each, size)) for each in alike[:_MOST_NAMED]]
        elif alike:
            told.append((sum(abs(each.outside[size]) for each in alike), _together(alike, size)))
    told.sort(key=lambda row: -row[0])
    return [text for weight, text in told if weight and weight >= told[0][0] * _NOTABLE]


def _together(shifts: Sequence[Shift], size: Measure) -> str:
    if len(shifts) == 1:
        return sentence_of(shifts[0], size)
    if shifts[0].offsets:
        ways = [[s for s in shifts if bool(s.new) == leaves] for leaves in (True, False)]
        return " ".join(_moves(each, size) for each in ways if each)
    named = [f"{shift.subject} ({format_delta(shift.net[size])})" for shift in shifts[:_MOST_NAMED]]
    if rest := shifts[_MOST_NAMED:]:
        named.append(f"{len(rest)} more ({format_delta(sum(each.net[size] for each in rest))})")
    return f"The dependencies {join_words(named)} were {'added' if shifts[0].new else 'removed'}."


def _moves(shifts: Sequence[Shift], size: Measure) -> str:
    if len(shifts) == 1:
        return _move(shifts[0], size)
    inside, outside = (sum(s.inside[size] for s in shifts), sum(s.outside[size] for s in shifts))
    return _exchange(join_words(map(_moved, shifts)), "dependencies", inside, outside, shifts[0])


def _move(shift: Shift, size: Measure) -> str:
    home = f"the dependency {shift.package.name}"
    return _exchange(_moved(shift), home, shift.inside[size], shift.outside[size], shift)


def _exchange(what: str, home: str, inside: int, outside: int, like: Shift) -> str:
    wheel, home = f"the wheel ({format_delta(inside)})", f"{home} ({format_delta(outside)})"
    way = (
        f"left {wheel} and arrived as {home}"
        if like.new
        else f"came into {wheel} in place of {home}"
    )
    net = inside + outside
    return f"{what} {way}, for {format_size(abs(net))} {'less' if net < 0 else 'more'} in all."


def _moved(shift: Shift) -> str:
    causes = sorted(shift.offsets, key=lambda cause: -abs(cause.installed_delta))
    return join_words((c.label.removesuffix(" removed").removesuffix(" added") for c in causes), 3)


def _went(delta: int) -> str:
    if not delta:
        return "stayed as before"
    return f"{'grew' if delta > 0 else 'shrank'} by {format_size(abs(delta))}"
