"""A comparison as a summary, a waterfall and evidence."""

from rich.text import Text

from sizetrack.cli.terminal import Terminal
from sizetrack.explain.comparison import Cause, Comparison, waterfall
from sizetrack.sizes import format_delta, format_size
from sizetrack.text import shorten

_MOST_CAUSES, _MOST_OPENED, _MOST_ROWS = 10, 3, 4


def show_comparison(comparison: Comparison, everything: bool = False) -> None:
    out = Terminal()
    out.say(f"{comparison.old.filename} → {comparison.new.filename}", "dim")
    out.say(comparison.summary, "bold")
    _waterfall(out, comparison)
    show_causes(out, comparison, len(comparison.causes) if everything else _MOST_CAUSES)
    for cause in comparison.causes[: None if everything else _MOST_OPENED]:
        _evidence(out, cause, None if everything else _MOST_ROWS)
    facts = [change.text for change in comparison.changes] + comparison.notes
    if comparison.commits_url:
        facts.append(f"Commits: {comparison.commits_url}")
    if facts:
        out.say()
    for fact in facts:
        out.say(f"- {fact}")
    if comparison.suspects:
        out.say()
        out.say("Suspects", "bold")
    for rank, suspect in enumerate(comparison.suspects, start=1):
        out.say(f"{rank}. {suspect.text} {suspect.url}".rstrip())


def show_causes(out: Terminal, comparison: Comparison, most: int) -> None:
    rows = [(cause.text, [cause]) for cause in comparison.causes[:most]]
    if rest := comparison.causes[most:]:
        rows.append((f"Smaller causes: {len(rest)}", rest))
    if rows:
        rows.append(("Total", comparison.causes))
    out.table(
        ["Cause", "Installed", "Download"],
        (
            [
                text,
                format_delta(sum(cause.installed_delta for cause in causes)),
                format_delta(sum(cause.download_delta for cause in causes)),
            ]
            for text, causes in rows
        ),
    )


def _waterfall(out: Terminal, comparison: Comparison) -> None:
    steps = waterfall(comparison, most=8)
    if not steps:
        return
    old, new = (side.bytes(comparison.size) for side in (comparison.old, comparison.new))
    levels = [new, *(step.start for step in steps)]
    low, span, width = min(levels), max(levels) - min(levels), max(out.width - 58, 10)

    def bar(start: int, end: int, glyph: str, style: str) -> Text:
        left, right = sorted(round((level - low) / span * (width - 1)) for level in (start, end))
        return Text(" " * left + glyph * max(right - left, 1), style)

    rows: list[list[str | Text]] = [["Old", format_size(old), bar(old, old, "|", "bold")]]
    for step in steps:
        glyph, style = ("█", "red") if step.delta > 0 else ("░", "green")
        drawn = bar(step.start, step.start + step.delta, glyph, style)
        rows.append([step.label, format_delta(step.delta), drawn])
    rows.append(["New", format_size(new), bar(new, new, "|", "bold")])
    out.table(["Waterfall", comparison.size.capitalize(), ""], rows, text_columns=(0, 2))


def _evidence(out: Terminal, cause: Cause, most: int | None) -> None:
    out.say()
    out.say(cause.text, "bold")
    for table in cause.evidence:
        out.say(f"{table.heading(most)} ({table.size} bytes)", "dim", indent=2)
        for row in table.rows[:most]:
            note = f" ({row.note})" if row.note else ""
            delta = "" if table.share is None else format_delta(row.delta)
            out.say(f"{delta:>9}  {shorten(row.name, 100)}{note}", indent=2)
