"""Advice: remedies, a plan, or the build without some archs."""

from collections.abc import Sequence

from sizetrack.advice.advise import OVERLAP, Advice
from sizetrack.advice.options import Remedy
from sizetrack.advice.plan import Plan, PlanStep
from sizetrack.model.limits import Headroom
from sizetrack.model.quantities import QUANTITY_NAMES
from sizetrack.render.blocks import Block, Bullet, Bullets, Column, Grid, Heading, Paragraph
from sizetrack.render.reports import coverage_of
from sizetrack.sizes import format_size


def advice_blocks(advice: Advice) -> list[Block]:
    download, installed = format_size(advice.download_bytes), format_size(advice.installed_bytes)
    blocks: list[Block] = [
        Heading(advice.filename),
        Paragraph(f"{download} to download, {installed} installed."),
    ]
    if what_if := advice.what_if:
        how, *lines = what_if.how.split("\n")
        blocks.append(Paragraph(what_if.text, "strong"))
        blocks += [Bullets([Bullet(how, details=lines)] if how else []), Paragraph(what_if.catch)]
    if advice.plan:
        blocks += plan_blocks(advice.plan)
    if slim := advice.slim:
        blocks += [Paragraph(slim.text, "strong"), Bullets([Bullet(slim.command)])]
    if what_if:
        blocks.append(_headroom(what_if.headroom))
    if what_if or advice.plan or slim:
        return blocks + [Paragraph(note, "quiet") for note in advice.notes if note != OVERLAP]
    nothing = Paragraph("Nothing was found that would shrink it.")
    blocks.append(_remedies(advice.advice) if advice.advice else nothing)
    blocks += [Paragraph(note, "quiet") for note in advice.notes]
    if useless := [Bullet(remedy.text) for remedy in advice.will_not_help]:
        blocks += [Heading("What will not help"), Bullets(useless)]
    return [*blocks, coverage_of(advice.coverage), _headroom(advice.headroom)]


def plan_blocks(plan: Plan) -> list[Block]:
    blocks: list[Block] = [Paragraph(plan.text, "strong"), _remedies(plan.steps)]
    if plan.steps and plan.catch:
        blocks.append(Paragraph(f"In all: {plan.catch}"))
    if any(step.estimate for step in plan.steps):
        blocks.append(Paragraph("Some steps are estimates, so leave a margin.", "quiet"))
    return blocks


def describe_saving(remedy: Remedy | PlanStep) -> str:
    text = f"{format_size(remedy.installed_saving)} installed, "
    if remedy.download_saving < 0:
        text += f"but adds {format_size(-remedy.download_saving)} to download"
    else:
        text += f"{format_size(remedy.download_saving)} to download"
    return f"{text} (estimate)" if remedy.estimate else text


def _remedies(remedies: Sequence[Remedy | PlanStep]) -> Bullets:
    def item(remedy: Remedy | PlanStep) -> Bullet:
        left = f"; {format_size(remedy.bytes)} is left" if isinstance(remedy, PlanStep) else ""
        saves = f"Saves: {describe_saving(remedy)}{left}"
        how, *lines = remedy.how.split("\n")
        details = saves, f"How:   {how}", *(f"       {e}" for e in lines), f"Catch: {remedy.catch}"
        return Bullet(remedy.text, "strong", details=details)

    return Bullets([*map(item, remedies)], is_numbered=True)


def _headroom(rooms: list[Headroom]) -> Grid:
    def left(size: int) -> int | str:
        return size if size >= 0 else f"over by {format_size(-size)}"

    return Grid(
        [Column("Limit"), Column("Applies to"), Column("Used", "size"), Column("Headroom", "size")],
        [
            [
                room.title,
                QUANTITY_NAMES[room.applies_to],
                room.used_bytes,
                left(room.headroom_bytes),
            ]
            for room in rooms
        ],
    )
