"""A history: a plot for each series, with its jumps."""

from collections.abc import Iterator
from itertools import count, product
from string import ascii_lowercase

from sizetrack.model.history import History, Reading, largest
from sizetrack.render.blocks import Block, Column, Fold, Grid, Heading, Paragraph, Plot
from sizetrack.render.comparisons import FOLDED, details_of, waterfall_of
from sizetrack.sizes import format_size
from sizetrack.text import count_of, to_csv


def history_blocks(history: History, most_jumps: int | None, in_full: bool) -> Iterator[Block]:
    """`in_full` adds each jump's causes, and a table of the builds."""
    yield Paragraph(history.followed, "quiet")
    marks = _marks()
    for label, (builds, jumps) in history.by_series().items():
        kept = largest(jumps)[:most_jumps]
        marks = marks if in_full else _marks()  # a page's anchors must all differ
        told = dict(zip((jump.new for jump in jumps if jump in kept), marks, strict=False))
        first, last = (format_size(builds[at].download_bytes) for at in (0, -1))
        yield Heading(f"{label}: {count_of(len(builds), 'build')}, {first} → {last} to download")
        yield Plot(builds, told)
        if in_full:
            yield Fold("The builds as a table", [_table(builds)])
        for jump in (jump for jump in jumps if jump.new in told):
            if in_full:
                yield from (Heading(jump.title, anchor=told[jump.new]), Paragraph(jump.summary))
                yield waterfall_of(jump.comparison)
                yield Fold("Causes and evidence", details_of(jump.comparison, FOLDED))
            else:
                yield Paragraph(f"{told[jump.new]}) {jump.title}: {jump.summary}")
        if rest := len(jumps) - len(told):
            yield Paragraph(f"--all adds {count_of(rest, 'smaller jump')}.", "quiet")
    if history.quota:
        yield from (Heading("Quota"), Paragraph(history.quota.text))
    yield from (Paragraph(f"Left out: {why}", "quiet") for why in history.unread if in_full)


def history_to_csv(history: History) -> str:
    summaries = {jump.new: jump.summary for jump in history.jumps}
    fields = Reading.__struct_fields__
    rows = ([*(getattr(b, name) for name in fields), summaries.get(b, "")] for b in history.builds)
    return to_csv([*fields, "jump"], rows)


def _marks() -> Iterator[str]:
    """Letters, since the digits of neighbours would read as one number."""
    words = (product(ascii_lowercase, repeat=length) for length in count(1))
    return ("".join(letters) for alike in words for letters in alike)


def _table(builds: list[Reading]) -> Grid:
    sizes = Column("Download", "size"), Column("Installed", "size")
    rows = [[b.filename, str(b.day or ""), b.download_bytes, b.installed_bytes] for b in builds]
    return Grid([Column("File", "name"), Column("Day"), *sizes], rows[::-1])
