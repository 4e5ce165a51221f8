"""What a layout is made of. All text in a block is plain: each writer escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sizetrack.model.history import Reading
from sizetrack.model.quantities import Measure
from sizetrack.model.verdicts import Outcome
from sizetrack.sizes import format_delta, format_size
from sizetrack.text import shorten

Tone = Literal["", "strong", "quiet", "warning", "pass", "fail", "note"]

_LONGEST = {"name": 160, "prose": 700, "text": 200}  # characters


@dataclass(frozen=True)
class Heading:
    text: str
    outcome: Outcome | None = None  # of a verdict
    anchor: str = ""


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Tone = ""


@dataclass(frozen=True)
class Bullet:
    text: str
    tone: Tone = ""
    url: str = ""
    details: Sequence[str] = ()


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Bullet]
    is_numbered: bool = False


@dataclass(frozen=True)
class Link:
    """A cell that is more than its text."""

    text: str
    href: str = ""
    colour: str = ""
    depth: int = 0  # in a tree


@dataclass(frozen=True)
class Column:
    title: str
    kind: str = "text"  # or name, prose, size, delta, count, share
    sort: str = ""  # on a page, the ordering that its header asks for

    @property
    def is_figure(self) -> bool:
        return self.kind not in _LONGEST

    @property
    def reversed(self) -> str:
        return self.sort[1:] if self.sort.startswith("-") else f"-{self.sort}"

    def text_of(self, cell: Any) -> str:
        if isinstance(cell, Link):
            return "  " * cell.depth + self.text_of(cell.text)
        if cell is None or isinstance(cell, str):
            return shorten(cell or "", _LONGEST.get(self.kind, _LONGEST["text"]))
        figure = {"size": format_size, "delta": format_delta}.get(self.kind)
        return figure(cell) if figure else format(cell, ".1%" if self.kind == "share" else ",")


@dataclass(frozen=True)
class Grid:
    """A table. One with no rows is not written."""

    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    title: str = ""
    key: str = ""  # names it in an address

    def texts(self) -> list[list[str]]:
        return [list(map(Column.text_of, self.columns, row)) for row in self.rows]


@dataclass(frozen=True)
class Bar:
    """`left` and `width` are in percent of the lane."""

    label: str
    style: str  # up, down or total; a total is also "cut" if the axis does not start at zero
    bytes: int
    left: float
    width: float

    @property
    def is_total(self) -> bool:
        return self.style.startswith("total")

    @property
    def amount(self) -> str:
        return format_size(self.bytes) if self.is_total else format_delta(self.bytes)


@dataclass(frozen=True)
class Waterfall:
    bars: Sequence[Bar]
    size: Measure


@dataclass(frozen=True)
class Plot:
    """Download sizes in order. A marked build is told under the heading that has that anchor."""

    builds: Sequence[Reading]
    marks: dict[Reading, str]


@dataclass(frozen=True)
class Fold:
    """What a reader opens, where the medium can hide it."""

    title: str
    blocks: "Sequence[Block]"


Block = Heading | Paragraph | Bullets | Grid | Waterfall | Plot | Fold
