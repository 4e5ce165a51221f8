"""Advice as Markdown, ready for an issue or a pull request."""

from collections.abc import Sequence

from sizetrack.explain.advice.advise import OVERLAP, Advice
from sizetrack.explain.advice.options import Remedy
from sizetrack.explain.advice.plan import Plan, PlanStep
from sizetrack.explain.gpus.coverage import by_generation
from sizetrack.explain.markdown import escape
from sizetrack.sizes import format_size


def advice_to_markdown(advice: Advice) -> str:
    sizes = format_size(advice.download_bytes), format_size(advice.installed_bytes)
    lines = [f"### {escape(advice.filename)}", "", f"{sizes[0]} to download, {sizes[1]} installed."]
    if advice.what_if:
        lines += ["", f"**{escape(advice.what_if.text)}**", "", escape(advice.what_if.catch)]
    if advice.plan:
        lines += ["", *plan_lines(advice.plan)]
    if not (advice.what_if or advice.plan):
        lines += ["", *(remedy_lines(advice.advice) or ["Nothing was found that would shrink it."])]
        lines += ["", *(f"- {escape(remedy.text)}" for remedy in advice.will_not_help)]
    if advice.coverage and not (advice.what_if or advice.plan):
        lines += ["", "| GPUs | How the project's code runs |", "|---|---|"]
        lines += [f"| {escape(n)} | {escape(s.text)} |" for n, s in by_generation(advice.coverage)]
    notes = [note for note in advice.notes if note != OVERLAP or not advice.plan]
    return "\n".join([*lines, "", escape(" ".join(notes))]).rstrip() + "\n"


def plan_lines(plan: Plan) -> list[str]:
    return [f"**{escape(plan.text)}**", "", *remedy_lines(plan.steps), "", escape(plan.catch)]


def remedy_lines(remedies: Sequence[Remedy | PlanStep]) -> list[str]:
    lines = []
    for rank, remedy in enumerate(remedies, start=1):
        indent = " " * len(f"{rank}. ")
        lines += [
            f"{rank}. **{escape(remedy.text)}** Saves {describe_saving(remedy)}.",
            f"{indent}- How: {escape(remedy.how)}",
            f"{indent}- Catch: {escape(remedy.catch)}",
        ]
    return lines


def describe_saving(remedy: Remedy | PlanStep) -> str:
    text = f"{format_size(remedy.installed_saving)} installed, "
    if remedy.download_saving < 0:
        text += f"but adds {format_size(-remedy.download_saving)} to download"
    else:
        text += f"{format_size(remedy.download_saving)} to download"
    return f"{text} (estimate)" if remedy.estimate else text
