"""Tables that are shown on a page and downloaded as CSV."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.html import conditional_escape, format_html
from django.utils.safestring import mark_safe

from frontend.brackets import meanings_of
from frontend.templatetags import sizes
from sizetrack.render.blocks import Column, Grid, Link
from sizetrack.text import shorten

_SHOWN_CHARACTERS = {"name": 160, "prose": 500}
_MOST_ABREAST = 3


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    note: str = ""  # what is left out

    @classmethod
    def of(cls, grid: Grid, title: str = "", prefix: str = "") -> "Table":
        return cls(prefix + grid.key, title or grid.title, grid.columns, grid.rows)

    @classmethod
    def for_csv(cls, key: str, fields: Iterable[str], rows: Any) -> "Table":
        """It is never drawn, so a query for its rows runs only if it is downloaded."""
        return cls(key, "", [*map(Column, fields)], rows)

    def texts(self) -> Iterator[list[object]]:
        return (
            [cell.text if isinstance(cell, Link) else cell for cell in row] for row in self.rows
        )

    @property
    def stacks(self) -> bool:
        """On a phone, each row becomes a block in which every cell has its own label."""
        return len(self.columns) > _MOST_ABREAST or any(c.kind == "prose" for c in self.columns)

    def meanings(self) -> dict[str, str]:
        cells = (cell for row in self.texts() for cell in row)
        return meanings_of([*(column.title for column in self.columns), *cells])

    def body(self) -> str:
        """Written here because the template language is too slow for a thousand cells."""
        tags = [
            format_html('<td class="{}" data-label="{}">', c.kind, c.title) for c in self.columns
        ]
        rows = (
            "".join(
                f"{tag}{_cell(column, value)}</td>"
                for tag, column, value in zip(tags, self.columns, row, strict=True)
            )
            for row in self.rows
        )
        return mark_safe("\n".join(f"<tr>{row}</tr>" for row in rows))


def _cell(column: Column, value: Any) -> str:
    """As HTML."""
    if value is None:
        return ""
    if column.kind in ("size", "delta") and not isinstance(value, str):
        return sizes.size(value) if column.kind == "size" else sizes.delta(value)
    if column.kind == "count":
        return f"{value:,}"
    link = value if isinstance(value, Link) else Link(str(value))
    text = shorten(link.text, _SHOWN_CHARACTERS.get(column.kind, 60))
    if text != link.text:
        text = format_html(
            '<details class="long"><summary>{}</summary>{}</details>', text, link.text
        )
    if link.depth:
        text = format_html('<div style="margin-left:{}em">{}</div>', min(link.depth, 8), text)
    if link.href:
        text = format_html('<a href="{}">{}</a>', link.href, text)
    return (
        format_html('<i class="swatch" style="background:{}"></i>{}', link.colour, text)
        if link.colour
        else conditional_escape(text)
    )
