"""Advice, and the verdict of a check."""

from sizetrack.cli.checking import FileVerdict
from sizetrack.cli.comparison_view import show_causes
from sizetrack.cli.terminal import Terminal
from sizetrack.explain.advice import Advice
from sizetrack.explain.remedies import Remedy
from sizetrack.limits import Headroom
from sizetrack.quantities import QUANTITY_NAMES
from sizetrack.sizes import format_size


def show_advice(advice: Advice) -> None:
    out = Terminal()
    out.say(advice.filename, "bold")
    out.say(
        f"{format_size(advice.download_bytes)} to download, "
        f"{format_size(advice.installed_bytes)} installed"
    )
    out.say()
    if advice.what_if:
        out.say(advice.what_if.text, "bold")
        out.say(advice.what_if.catch)
        _headroom(out, advice.what_if.headroom)
        return
    _remedies(out, advice.advice)
    for note in advice.notes if advice.advice else ["Nothing was found that would shrink it."]:
        out.say(note, "dim")
    if advice.will_not_help:
        out.say()
        out.say("What will not help", "bold")
    for remedy in advice.will_not_help:
        out.say(f"- {remedy.text}")
    _headroom(out, advice.headroom)


def show_verdict(verdict: FileVerdict) -> None:
    out = Terminal()
    out.say(f"{'PASS' if verdict.passed else 'FAIL'} {verdict.filename}", "bold")
    for check in verdict.checks:
        mark, style = ("ok  ", "green") if check.passed else ("FAIL", "red")
        out.say(f"{mark} {check.text}", style, indent=2)
    if verdict.comparison:
        out.say()
        out.say(verdict.comparison.summary)
        show_causes(out, verdict.comparison, most=6)
    if verdict.advice:
        out.say()
        out.say("What would shrink it (these savings overlap)", "bold")
        _remedies(out, verdict.advice)


def _remedies(out: Terminal, remedies: list[Remedy]) -> None:
    for rank, remedy in enumerate(remedies, start=1):
        out.say(f"{rank:>2}. {remedy.text}", "bold")
        installed, download = map(format_size, (remedy.installed_saving, remedy.download_saving))
        saving = f"{installed} installed, {download} to download"
        if remedy.estimate:
            saving += " (estimate)"
        out.say(f"Saves: {saving}", "green", indent=4)
        out.say(f"How:   {remedy.how}", indent=4)
        out.say(f"Catch: {remedy.catch}", indent=4)


def _headroom(out: Terminal, rooms: list[Headroom]) -> None:
    out.table(
        ["Limit", "Applies to", "Used", "Headroom"],
        (
            [
                room.title,
                QUANTITY_NAMES[room.applies_to],
                format_size(room.used_bytes),
                _room_left(room.headroom_bytes),
            ]
            for room in rooms
        ),
        text_columns=(0, 1),
    )


def _room_left(size: int) -> str:
    return format_size(size) if size >= 0 else f"over by {format_size(-size)}"
