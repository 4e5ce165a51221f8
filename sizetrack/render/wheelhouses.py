"""The gate's answers on many wheels, as one table that fits in a comment on a pull request."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sizetrack.model.comparison import Cause, Comparison
from sizetrack.model.grouping import grouped
from sizetrack.model.quantities import Sizes
from sizetrack.model.verdicts import WORDS, Outcome, worst
from sizetrack.render.blocks import Block, Bullet, Bullets, Column, Fold, Grid, Heading, Paragraph
from sizetrack.render.markdown import to_markdown
from sizetrack.sizes import format_change, format_delta, format_size
from sizetrack.text import count_of, shorten

_MOST_CHARACTERS = 65_000  # GitHub takes 65,536, and a workflow may add a marker
_ORDER = ("failed", "unjudged", "passed")
_MOST_CAUSES, _LONGEST_CAUSE, _LONGEST_REASON = 6, 400, 180
_WORTH_TELLING = 0.1  # of a wheel's largest cause


@dataclass(frozen=True)
class Answer:
    filename: str
    outcome: Outcome
    reasons: Sequence[str]  # why it is no pass
    sizes: Sizes | None = None
    baseline: Sizes | None = None
    comparison: Comparison | None = None
    details: Sequence[Block] = ()


def wheelhouse_blocks(
    answers: Sequence[Answer], with_details: bool, notes: Sequence[str] = ()
) -> list[Block]:
    """What does not fit goes in this order: details, and then the last rows."""
    answers = sorted(answers, key=lambda answer: _ORDER.index(answer.outcome))
    counts = Counter(answer.outcome for answer in answers)
    tally = ", ".join(f"{count:,} {WORDS[outcome]}" for outcome, count in counts.items())
    title = answers[0].filename if len(answers) == 1 else f"of {len(answers):,} builds, {tally}"
    start = _shared_start([answer.filename for answer in answers])
    head, causes = Heading(title, worst(counts)), _causes(answers)
    causes += [Paragraph(shorten(note, _LONGEST_REASON), "quiet") for note in notes[:_MOST_CAUSES]]
    shown = len(answers)
    while True:
        blocks = [head, *_table(answers, shown, start), *causes]
        if not with_details:
            return blocks
        if (room := _MOST_CHARACTERS - len(to_markdown(blocks))) >= 0:
            return [*blocks, *_folded(answers, room)]
        shown = shown * 9 // 10


def _shared_start(names: list[str]) -> str:
    """`implicit-0.7.3-` is said once."""
    starts = {"".join(f"{part}-" for part in name.split("-")[:-1][:2]) for name in names}
    return starts.pop() if len(starts) == 1 and len(set(names)) > 1 else ""


def _table(answers: Sequence[Answer], shown: int, start: str) -> list[Block]:
    def size(answer: Answer, name: str) -> str:
        if answer.sizes is None:
            return ""
        now, was = getattr(answer.sizes, name), answer.baseline and getattr(answer.baseline, name)
        return f"{format_size(now)} ({format_change(was, now)})" if was else format_size(now)

    def why(answer: Answer) -> str:
        more = f" And {len(answer.reasons) - 1} more." * (len(answer.reasons) > 1)
        return shorten("".join(answer.reasons[:1]), _LONGEST_REASON) + more

    columns = [Column(f"{start}…" if start else "Build", "name"), Column("Result")]
    columns += [Column("Download", "size"), Column("Installed", "size"), Column("Why", "prose")]
    rows = [
        [
            answer.filename.removeprefix(start),
            WORDS[answer.outcome],
            *(size(answer, name) for name in ("download", "installed")),
            why(answer),
        ]
        for answer in answers[:shown]
    ]
    rest = Counter(WORDS[answer.outcome] for answer in answers[shown:])
    left_out = ", ".join(f"{count:,} that {words}" for words, count in rest.items())
    return [Grid(columns, rows), Paragraph(left_out and f"Not shown: {left_out}.")]


def _causes(answers: Sequence[Answer]) -> list[Block]:
    """Each is worded as it is in the wheel where it is largest."""
    found = [row for answer in answers if answer.comparison for row in _main(answer.comparison)]
    alike = grouped(found, lambda row: (row[0].kind, row[0].label, row[1] > 0)).values()
    items = []
    for rows in sorted(alike, key=lambda rows: -sum(abs(delta) for _, delta in rows)):
        rows.sort(key=lambda row: abs(row[1]))
        text = shorten(rows[-1][0].text, _LONGEST_CAUSE)
        if len(answers) > 1:
            ends = " to ".join(dict.fromkeys(format_delta(rows[end][1]) for end in (0, -1)))
            text = f"In {count_of(len(rows), 'build')} ({ends}): {text}"
        items.append(Bullet(text))
    return [Paragraph("Causes", "strong"), Bullets(items[:_MOST_CAUSES])] if items else []


def _main(comparison: Comparison) -> Iterator[tuple[Cause, int]]:
    deltas = [(cause, cause.delta(comparison.size)) for cause in comparison.causes]
    floor = max((abs(delta) for _, delta in deltas), default=0) * _WORTH_TELLING
    return (row for row in deltas if abs(row[1]) > floor)


def _folded(answers: Sequence[Answer], room: int) -> list[Block]:
    details: list[Block] = []
    room -= 200  # the fold itself, and the last line
    for answer in (each for each in answers if each.details):
        if (room := room - len(to_markdown(answer.details)) - 2) < 0:
            details.append(Paragraph("The others do not fit here: `--json` has them all."))
            break
        details += answer.details
    return [Fold("Details", details)] if len(details) > 1 else []
