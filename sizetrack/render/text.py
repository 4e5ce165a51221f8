"""Blocks for a terminal or a log. Names from a build are never read as markup or escapes."""

import sys
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console, JustifyMethod
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from sizetrack.model.verdicts import MARKS
from sizetrack.render.blocks import (
    Bar,
    Block,
    Bullets,
    Column,
    Fold,
    Grid,
    Heading,
    Paragraph,
    Plot,
    Waterfall,
)
from sizetrack.sizes import format_size
from sizetrack.text import clean

_PIPED_WIDTH = 150
_STYLES = {"strong": "bold", "quiet": "dim", "warning": "yellow", "pass": "green", "fail": "red"}
_BULLETS = {"pass": "ok  ", "fail": "FAIL", "note": "note"}
_BESIDE_LANE, _LEAST_LANE, _LONGEST_LANE = 58, 10, 62  # characters
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_HEIGHT, _AXIS, _WIDEST = 6, 10, 72


def print_text(blocks: Iterable[Block]) -> None:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    console = Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH, highlight=False)
    _Writer(console).write(blocks)


class _Writer:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._has_begun = self._is_after_table = False

    def write(self, blocks: Iterable[Block], indent: int = 0) -> None:
        for block in blocks:
            match block:
                case Heading(text, outcome):
                    self._gap()
                    self._say(f"{MARKS[outcome]} {text}" if outcome else text, "strong")
                case Paragraph(text, tone):
                    self._say(text, tone, indent)
                case Bullets():
                    self._items(block)
                case Grid() if block.rows:
                    self._gap()
                    self._say(block.title, "quiet", indent)
                    rows = ([Text(clean(cell)) for cell in row] for row in block.texts())
                    self._table(block.columns, rows, indent)
                case Waterfall(bars, size) if bars:
                    lane = min(max(self._console.width - _BESIDE_LANE, _LEAST_LANE), _LONGEST_LANE)
                    rows = ([Text(clean(b.label)), Text(b.amount), _drawn(b, lane)] for b in bars)
                    self._gap()
                    self._table(
                        [Column("Waterfall"), Column(size.capitalize(), "size"), Column("")], rows
                    )
                case Plot():
                    for line in _plot(block, min(self._console.width - _AXIS - 1, _WIDEST)):
                        self._say(line.rstrip())
                case Fold(title, inner):
                    self.write([Heading(title)])
                    self.write(inner, indent + 2)

    def _items(self, block: Bullets) -> None:
        for rank, item in enumerate(block.items, start=1):
            bullet = f"{rank:>2}." if block.is_numbered else f"  {_BULLETS.get(item.tone, '-')}"
            self._say(f"{bullet} {item.text} {item.url}".rstrip(), item.tone)
            for detail in item.details:
                self._say(detail, indent=4)

    def _table(
        self, columns: Iterable[Column], rows: Iterable[list[Text]], indent: int = 0
    ) -> None:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column in columns:
            title, is_figure = column.title, column.is_figure
            justify: JustifyMethod = "right" if is_figure else "left"
            table.add_column(Text(title), justify=justify, no_wrap=is_figure, overflow="fold")
        for row in rows:
            table.add_row(*row)
        self._console.print(Padding(table, (0, 0, 0, indent), expand=False))
        self._is_after_table = True

    def _say(self, text: str, tone: str = "", indent: int = 0) -> None:
        if not text:
            return
        if self._is_after_table:
            self._gap()
        line, self._has_begun = Text(clean(text), _STYLES.get(tone, "")), True
        if self._console.is_terminal:
            self._console.print(Padding(line, (0, 0, 0, indent), expand=False))
        else:  # unwrapped, so that a log can be searched
            self._console.print(Text(" " * indent) + line, soft_wrap=True)

    def _gap(self) -> None:
        if self._has_begun:
            self._console.print()
        self._is_after_table = False


def _drawn(bar: Bar, lane: int) -> Text:
    left, width = (round(percent / 100 * (lane - 1)) for percent in (bar.left, bar.width))
    if bar.is_total:
        return Text(" " * width + "|", "bold")
    glyph, style = ("█", "red") if bar.style == "up" else ("░", "green")
    return Text(" " * left + glyph * max(width, 1), style)


def _plot(plot: Plot, room: int) -> Iterator[str]:
    """From zero. Where builds share a column, it has the largest."""
    builds = plot.builds
    each, count = max(min(room // len(builds), 3), 1), min(len(builds), room)
    columns, marks = [0] * count, [" "] * count
    for index, build in enumerate(builds):
        at = index * count // len(builds)
        columns[at] = max(columns[at], build.download_bytes)
        marks[at] = plot.marks.get(build, marks[at])[0]
    top = max(columns)
    heights = [max(round(size / top * _HEIGHT * 8), 1) for size in columns]
    for row in reversed(range(_HEIGHT)):
        label = format_size(top) if row == _HEIGHT - 1 else "" if row else "0"
        bars = "".join(_EIGHTHS[min(max(height - row * 8, 0), 8)] * each for height in heights)
        yield f"{label:>{_AXIS - 2}} │{bars}"
    yield " " * _AXIS + "".join(mark.ljust(each) for mark in marks)
    first, last = builds[0].version, builds[-1].version if len(builds) > 1 else ""
    yield f"{'':{_AXIS}}{first} {last:>{max(count * each - len(first) - 1, 1)}}"
