"""Advice for a terminal."""

from collections.abc import Sequence

from sizetrack.cli.report_view import show_coverage
from sizetrack.cli.terminal import Terminal
from sizetrack.explain.advice.advise import OVERLAP, Advice
from sizetrack.explain.advice.markdown import describe_saving
from sizetrack.explain.advice.options import Remedy
from sizetrack.explain.advice.plan import Plan, PlanStep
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
    if advice.plan:
        show_plan(out, advice.plan)
        for note in (note for note in advice.notes if note != OVERLAP):
            out.say(note, "dim")
    if advice.what_if or advice.plan:
        return
    _remedies(out, advice.advice)
    for note in advice.notes if advice.advice else ["Nothing was found that would shrink it."]:
        out.say(note, "dim")
    if advice.will_not_help:
        out.say()
        out.say("What will not help", "bold")
    for remedy in advice.will_not_help:
        out.say(f"- {remedy.text}")
    show_coverage(out, advice.coverage)
    _headroom(out, advice.headroom)


def show_plan(out: Terminal, plan: Plan) -> None:
    out.say(plan.text, "bold")
    _remedies(out, plan.steps)
    if plan.steps and plan.catch:
        out.say(f"In all: {plan.catch}")
    if any(step.estimate for step in plan.steps):
        out.say("Some steps are estimates, so leave a margin.", "dim")


def _remedies(out: Terminal, remedies: Sequence[Remedy | PlanStep]) -> None:
    for rank, remedy in enumerate(remedies, start=1):
        out.say(f"{rank:>2}. {remedy.text}", "bold")
        left = f"; {format_size(remedy.bytes)} is left" if isinstance(remedy, PlanStep) else ""
        out.say(f"Saves: {describe_saving(remedy)}{left}", "green", indent=4)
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
