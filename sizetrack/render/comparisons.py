"""A comparison, for the terminal, Markdown, a page of its own and the dashboard."""

import sys
from dataclasses import dataclass
from itertools import accumulate

from sizetrack.model.comparison import Cause, Comparison, Evidence
from sizetrack.model.quantities import Sizes
from sizetrack.render.blocks import (
    Bar,
    Block,
    Bullet,
    Bullets,
    Column,
    Fold,
    Grid,
    Heading,
    Paragraph,
    Waterfall,
)
from sizetrack.sizes import format_step
from sizetrack.text import shorten

_MOST_BARS = 10
# The axis is cut this far before the lowest level, as a share of the rest: most jumps are small.
_MARGIN = 0.15
_LONGEST_FACT = 1000


@dataclass(frozen=True)
class Depth:
    causes: int
    opened: int  # causes whose evidence is shown
    rows: int  # in a table of evidence


BRIEF, USUAL = Depth(6, 0, 0), Depth(12, 3, 4)
FOLDED = Depth(15, 5, 6)  # where evidence is hidden until it is asked for
WHOLE = Depth(sys.maxsize, sys.maxsize, sys.maxsize)


def comparison_blocks(comparison: Comparison, depth: Depth) -> list[Block]:
    summary = Paragraph(comparison.summary, "strong")
    if not depth.opened:
        return [summary, causes_of(comparison, depth.causes)]
    return [summary, _sides(comparison), waterfall_of(comparison), *details_of(comparison, depth)]


def details_of(comparison: Comparison, depth: Depth) -> list[Block]:
    blocks: list[Block] = [causes_of(comparison, depth.causes)]
    blocks += [
        Fold(f"Evidence: {cause.label}", evidence_of(cause, depth.rows))
        for cause in comparison.causes[: depth.opened]
        if cause.evidence
    ]
    facts = [change.text for change in comparison.changes] + comparison.notes
    items = [Bullet(shorten(fact, _LONGEST_FACT)) for fact in facts]
    if comparison.commits_url:
        items.append(Bullet("The commits between the two builds", url=comparison.commits_url))
    blocks.append(Bullets(items))
    if suspects := [Bullet(each.text, url=each.url) for each in comparison.suspects]:
        blocks += [Heading("Suspects"), Bullets(suspects, is_numbered=True)]
    return blocks


def causes_of(comparison: Comparison, most: int) -> Grid:
    """A row for each of the first causes, one for any others, and the total."""
    causes = comparison.causes
    rows = [(cause.text, cause.sizes) for cause in causes[:most]]
    if rest := causes[most:]:
        rows.append((f"Smaller causes: {len(rest)}", Sizes.total(cause.sizes for cause in rest)))
    if rows:
        rows.append(("Total", Sizes.total(cause.sizes for cause in causes)))
    columns = Column("Cause", "prose"), Column("Installed", "delta"), Column("Download", "delta")
    return Grid(columns, [(text, sizes.installed, sizes.download) for text, sizes in rows])


def evidence_of(cause: Cause, most: int = sys.maxsize) -> list[Grid]:
    return [_evidence(table, most) for table in cause.evidence]


def waterfall_of(comparison: Comparison, most: int = _MOST_BARS) -> Waterfall:
    """From the old size to the new. Small causes share the last bar, so none is lost."""
    size = comparison.size
    steps = [(cause.label, cause.delta(size)) for cause in comparison.causes if cause.delta(size)]
    if len(steps) > most:
        rest = steps[most - 1 :]
        steps[most - 1 :] = [(f"{len(rest)} smaller causes", sum(delta for _, delta in rest))]
    levels = list(accumulate((delta for _, delta in steps), initial=comparison.old.bytes(size)))
    low = max(min(levels) - max(max(levels) - min(levels), 1) * _MARGIN, 0)

    def percent(amount: float) -> float:
        return round(amount / max(max(levels) - low, 1) * 100, 2)

    def total(label: str, level: int) -> Bar:
        return Bar(label, "total cut" if low else "total", level, 0, percent(level - low))

    def step(label: str, delta: int, start: int) -> Bar:
        left = percent(min(start, start + delta) - low)
        return Bar(label, "up" if delta > 0 else "down", delta, left, percent(abs(delta)))

    bars = [step(*each, start) for each, start in zip(steps, levels, strict=False)]
    return Waterfall(bars and [total("Old", levels[0]), *bars, total("New", levels[-1])], size)


def _sides(comparison: Comparison) -> Grid:
    old, new = comparison.old, comparison.new
    change = (format_step(old.bytes(size), new.bytes(size)) for size in ("installed", "download"))
    rows = [(side.filename, side.installed_bytes, side.download_bytes) for side in (old, new)]
    columns = Column("Build", "name"), Column("Installed", "size"), Column("Download", "size")
    return Grid(columns, [*rows, ("Change", *change)])


def _evidence(table: Evidence, most: int) -> Grid:
    """Without the columns that would be empty."""
    columns = {
        "name": Column(table.title, "name"),
        "delta": Column(table.size.capitalize(), "delta"),
        "download_delta": Column("Download", "delta"),
        "note": Column("Note"),
    }
    rows = table.rows[:most]
    used = [key for key in columns if any(getattr(row, key) not in (None, "") for row in rows)]
    if table.share is None and "delta" in used:
        used.remove("delta")
    cells = [[getattr(row, key) for key in used] for row in rows]
    return Grid([columns[key] for key in used], cells, table.heading(most), table.kind)
