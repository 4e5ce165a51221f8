"""Advice: remedies, a plan, or the build without some archs."""

from collections.abc import Sequence

from sizetrack.advice.advise import OVERLAP, Advice
from sizetrack.advice.options import Remedy, Suggestion
from sizetrack.advice.plan import Plan, PlanStep
from sizetrack.model.limits import Headroom
from sizetrack.model.quantities import QUANTITY_NAMES
from sizetrack.render.blocks import Block, Bullet, Bullets, Column, Grid, Heading, Paragraph
from sizetrack.render.reports import coverage_of
from sizetrack.sizes import format_size
from sizetrack.text import count_of

_LEAST_SHARE = 0.01
_OF_ARCHS = ("drop_arch", "drop_ptx")
_NEAR = 2  # a limit applies to a build within this factor of it


def advice_blocks(advice: Advice, everything: bool = False) -> list[Block]:
    """`everything` adds small remedies, each arch's flags, and limits that do not apply."""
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
        blocks.append(_headroom(_applying(advice, what_if.headroom, everything)))
    if what_if or advice.plan or slim:
        return blocks + [Paragraph(note, "quiet") for note in advice.notes if note != OVERLAP]
    blocks += _ranked(advice, everything)
    blocks += [Paragraph(note, "quiet") for note in advice.notes]
    if useless := [Bullet(remedy.text) for remedy in advice.will_not_help]:
        blocks += [Heading("What will not help"), Bullets(useless)]
    return [
        *blocks,
        coverage_of(advice.coverage),
        _headroom(_applying(advice, advice.headroom, everything)),
    ]


def _ranked(advice: Advice, everything: bool) -> list[Block]:
    def share(remedy: Remedy) -> float:
        installed = remedy.installed_saving / max(advice.installed_bytes, 1)
        return max(installed, remedy.download_saving / max(advice.download_bytes, 1))

    def savings(remedy: Remedy) -> list[object]:
        return [remedy.installed_saving, remedy.download_saving, share(remedy)]

    shown = [remedy for remedy in advice.advice if everything or share(remedy) >= _LEAST_SHARE]
    archs = [remedy for remedy in shown if remedy.kind in _OF_ARCHS]
    others = [remedy for remedy in shown if remedy.kind not in _OF_ARCHS]
    rows = [[r.text + " (estimate)" * r.estimate, *savings(r)] for r in others]
    rows += [[each.text, each.saving, each.saving, None] for each in advice.worth_trying]
    sizes = Column("Installed", "size"), Column("Download", "size"), Column("Share", "share")
    numbered = [[str(number), *row] for number, row in enumerate(rows, 1)]
    steps: list[Remedy | Suggestion] = [*others, *advice.worth_trying]
    blocks: list[Block] = [Grid([Column("#"), Column("Remedy", "prose"), *sizes], numbered)]
    if steps:
        blocks.append(Bullets([*map(_how, steps)], is_numbered=True))
    columns = [Column("Without"), *sizes, Column("Catch", "prose")]
    blocks.append(
        Grid(columns, [[each.subject or "PTX", *savings(each), each.catch] for each in archs])
    )
    if archs and everything:
        blocks.append(_remedies(archs))
    elif archs:
        blocks.append(Paragraph("--drop-arch and --keep-arch give the new arch list.", "quiet"))
    if hidden := len(advice.advice) - len(shown):
        blocks.append(
            Paragraph(f"--all adds {count_of(hidden, 'remedy', 'remedies')} under 1%.", "quiet")
        )
    elif not (rows or archs):
        blocks.append(Paragraph("Nothing was found that would shrink it."))
    return blocks


def _how(step: Remedy | Suggestion) -> Bullet:
    how, *lines = step.how.split("\n")
    return Bullet(how, details=[*(f"  {line}" for line in lines), f"Catch: {step.catch}"])


def _applying(advice: Advice, rooms: list[Headroom], everything: bool) -> list[Headroom]:
    """Those that the build is near, and PyPI's where a wheel is over them."""

    def applies(room: Headroom) -> bool:
        if room.name.startswith("pypi"):
            return advice.filename.endswith(".whl") and room.used_share * _NEAR >= 1
        if room.name.startswith("lambda"):  # which has no GPUs
            return not advice.coverage and 1 / _NEAR <= room.used_share <= _NEAR
        return room.used_share * _NEAR >= 1

    return [room for room in rooms if everything or applies(room)]


def plan_blocks(plan: Plan) -> list[Block]:
    blocks: list[Block] = [Paragraph(plan.text, "strong"), _remedies(plan.steps)]
    if plan.steps and plan.catch:
        blocks.append(Paragraph(f"In all: {plan.catch}"))
    if any(step.estimate for step in plan.steps):
        blocks.append(Paragraph("Some steps are estimates, so leave a margin.", "quiet"))
    return blocks


def describe_saving(remedy: Remedy) -> str:
    text = f"{format_size(remedy.installed_saving)} installed, "
    if remedy.download_saving < 0:
        text += f"but adds {format_size(-remedy.download_saving)} to download"
    else:
        text += f"{format_size(remedy.download_saving)} to download"
    return f"{text} (estimate)" if remedy.estimate else text


def _remedies(remedies: Sequence[Remedy]) -> Bullets:
    def item(remedy: Remedy) -> Bullet:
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
