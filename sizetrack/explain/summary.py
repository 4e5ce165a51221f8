"""The two sentences that a release manager forwards."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

from sizetrack.explain.comparison import Measure, Side
from sizetrack.explain.groups import Group
from sizetrack.explain.wording import Theme, clause
from sizetrack.measure.report import is_library
from sizetrack.sizes import format_change, format_delta

_MOST_WITH, _MOST_AGAINST = 4, 2
# Beside the largest clause, anything smaller than this is left to the table of causes.
_WORTH_TELLING = 0.08
_MULTIPLES = [(0.45, 0.55, "halved"), (1.9, 2.15, "doubled"), (2.85, 3.2, "tripled")]


def summarise(old: Side, new: Side, binary: str, themes: list[Theme], size: Measure) -> str:
    """`themes` hold one account each, largest first."""
    if not themes:
        return f"{binary or 'The build'} did not change in size."
    subject = binary or "The build"
    installed = new.installed_bytes - old.installed_bytes
    download = new.download_bytes - old.download_bytes
    verb = _verb(old.bytes(size), new.bytes(size))
    amounts = [f"{format_delta(installed)} installed", f"{format_delta(download)} to download"]
    opening = f"{subject} {verb} ({', '.join(amounts if size == 'installed' else amounts[::-1])})"
    total = new.bytes(size) - old.bytes(size)
    if not binary:
        opening += _main_place(themes, total, size, verb)
    told = _combine([theme for theme in themes if theme.size == size and theme.delta])
    if not told:
        return f"{opening}."
    floor = abs(told[0].delta) * _WORTH_TELLING
    rising = (total or told[0].delta) > 0
    same_way = [t for t in told if (t.delta > 0) == rising]
    along = [
        clause(t)
        for t in same_way[:1] + [t for t in same_way[1:_MOST_WITH] if abs(t.delta) >= floor]
    ]
    against = [clause(t) for t in told if (t.delta > 0) != rising and abs(t.delta) >= floor]
    body = "; ".join(along)
    if against:
        body += f"{'; against that, ' if along else ''}{', and '.join(against[:_MOST_AGAINST])}"
    return f"{opening}. In {size} bytes, {body}."


def _verb(old: int, new: int) -> str:
    if not old or not new:
        return "is new" if new else "is gone"
    if multiple := _multiple(old, new):
        return multiple
    if abs(new - old) * 2000 < old:
        return "barely changed"
    return f"{'grew' if new > old else 'shrank'} by {format_change(old, new)[1:]}"


def _multiple(old: int, new: int) -> str:
    return next((word for low, high, word in _MULTIPLES if low * old <= new <= high * old), "")


def _main_place(themes: list[Theme], total: int, size: Measure, verb: str) -> str:
    deltas: Counter[Group] = Counter()
    for theme in themes:
        for entry in theme.all.entries:
            if entry.group:
                deltas[entry.group] += entry.delta(size)
    group = max(deltas, key=lambda group: abs(deltas[group]), default=None)
    if group is None or not total or not 0.6 <= (share := deltas[group] / total) <= 1.4:
        return ""
    extent = "all" if share == 1 else "nearly all" if 0.9 <= share <= 1.1 else "mostly"
    before = sum(b.bytes if size == "installed" else b.download_bytes for b in group.old)
    multiple = _multiple(before, before + deltas[group]) if before else ""
    return f", {extent} in {group.label}" + (
        f", which {multiple}" if multiple not in ("", verb) else ""
    )


def _combine(themes: list[Theme]) -> list[Theme]:
    """Causes that read well together share a clause: "the new sm_80 and sm_86 added ..."."""
    combined: dict[Hashable, Theme] = {}
    for theme in themes:
        key = _topic(theme)
        if first := combined.get(key):
            if (
                theme.all.kind.startswith(("file", "dup"))
                or abs(theme.delta) >= abs(first.delta) * _WORTH_TELLING
            ):
                combined[key] = replace(first, accounts=first.accounts + theme.accounts)
        else:
            combined[key] = theme
    return sorted(combined.values(), key=lambda theme: -abs(theme.delta))


def _topic(theme: Theme) -> Hashable:
    (account,) = theme.accounts
    kind, subject = account.kind, account.subject
    apart: Hashable = None
    if theme.move or kind.startswith("component"):
        apart = tuple(theme.providers)
    elif kind in ("gpu_code", "host_code"):
        apart = subject if not (subject and is_library(subject)) else None
    elif kind.startswith("arch_"):
        apart = subject in theme.kept_archs
    return kind, theme.delta > 0, apart
