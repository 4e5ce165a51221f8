"""A comparison as Markdown, ready for an issue or a pull request."""

import re

from sizetrack.explain.comparison import Cause, Comparison, Evidence
from sizetrack.sizes import format_delta, format_size, format_step
from sizetrack.text import clean, shorten

_MOST_CAUSES, _MOST_OPENED, _MOST_ROWS = 15, 5, 6
# An underscore inside a word is inert. `@` and `#` would mention a person or an issue.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![0-9A-Za-z])_|_(?![0-9A-Za-z])")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;", "#": "#&#8203;"}
_AUTOLINK = re.compile(r"(?<=:)(?=//)|(?<=www)(?=\.)")


def escape(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", clean(text)).translate(str.maketrans(_ENTITIES))
    return _AUTOLINK.sub("&#8203;", text)


def to_markdown(comparison: Comparison) -> str:
    old, new, causes = comparison.old, comparison.new, comparison.causes
    lines = [
        f"**{escape(comparison.summary)}**",
        "",
        "| Build | Installed | Download |",
        "|---|--:|--:|",
        *(
            _row(
                escape(side.filename),
                format_size(side.installed_bytes),
                format_size(side.download_bytes),
            )
            for side in (old, new)
        ),
        _row(
            "**Change**",
            format_step(old.installed_bytes, new.installed_bytes),
            format_step(old.download_bytes, new.download_bytes),
        ),
    ]
    if causes:
        lines += ["", "| Cause | Installed | Download |", "|---|--:|--:|"]
        lines += [_cause_row(escape(shorten(c.text, 700)), [c]) for c in causes[:_MOST_CAUSES]]
        if rest := causes[_MOST_CAUSES:]:
            lines.append(_cause_row(f"Smaller causes: {len(rest)}", rest))
    for cause in causes[:_MOST_OPENED]:
        lines += ["", "<details><summary>", "", f"Evidence: {escape(cause.label)}", "</summary>"]
        for table in cause.evidence:
            lines += ["", *_evidence(table)]
        lines += ["", "</details>"]
    facts = [escape(shorten(change.text, 600)) for change in comparison.changes]
    if comparison.commits_url:
        commits = _link(f"{old.commit[:10]}...{new.commit[:10]}", comparison.commits_url)
        facts.append(f"Commits: {commits}")
    if facts := facts + [escape(note) for note in comparison.notes]:
        lines += ["", *(f"- {fact}" for fact in facts)]
    if comparison.suspects:
        lines += ["", "Suspects:", ""]
    for rank, suspect in enumerate(comparison.suspects, start=1):
        commit = _link(suspect.commit[:10], suspect.url)
        lines.append(f"{rank}. {commit} {escape(suspect.subject)}: {escape(suspect.reason)}")
    return "\n".join(lines) + "\n"


def _link(text: str, url: str) -> str:
    url = re.sub(r"[<>\s]", lambda match: f"%{ord(match[0]):02X}", url)
    return f"[{escape(text)}](<{url}>)" if url else escape(text)


def _row(*cells: str) -> str:
    return f"| {' | '.join(cell.strip() for cell in cells)} |"


def _cause_row(text: str, causes: list[Cause]) -> str:
    installed = sum(cause.installed_delta for cause in causes)
    return _row(text, format_delta(installed), format_delta(sum(c.download_delta for c in causes)))


def _evidence(table: Evidence) -> list[str]:
    known = table.share is not None
    return [
        _row(table.heading(_MOST_ROWS), table.size.capitalize(), "Download", ""),
        "|---|--:|--:|---|",
        *(
            _row(
                escape(shorten(row.name, 120)),
                format_delta(row.delta) if known else "",
                "" if row.download_delta is None else format_delta(row.download_delta),
                escape(shorten(row.note, 80)),
            )
            for row in table.rows[:_MOST_ROWS]
        ),
    ]
