"""Blocks as one page to attach to an issue, with no script and no outside request."""

from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from sizetrack.errors import SizetrackError
from sizetrack.render.blocks import (
    Bar,
    Block,
    Bullet,
    Bullets,
    Fold,
    Grid,
    Heading,
    Paragraph,
    Plot,
    Waterfall,
)
from sizetrack.render.elements import tag
from sizetrack.render.svg import draw
from sizetrack.text import clean

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def write_page(path: str, title: str, blocks: Iterable[Block]) -> None:
    style = Element("style")
    style.text = files(__package__).joinpath("page.css").read_text("utf-8")
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("link", rel="icon", href="data:,"),
        tag("title", title),
        style,
    )
    body = tag(
        "body",
        tag("main", tag("h1", title), *_elements(blocks)),
        tag("footer", "Made by sizetrack."),
    )
    text = tostring(tag("html", head, body, lang="en"), "unicode", "html")
    try:
        Path(path).write_text(f"<!doctype html>\n{text}\n", "utf-8")
    except OSError as error:
        raise SizetrackError(f"Cannot write {clean(path)}: {error.strerror}.") from error


def _elements(blocks: Iterable[Block]) -> Iterator[Element]:
    for block in blocks:
        match block:
            case Heading(text, _, anchor):
                yield tag("h2", text, id=f"at-{anchor}") if anchor else tag("h2", text)
            case Paragraph(text, tone) if text:
                yield tag("p", text, class_=tone)
            case Bullets(items, is_numbered) if items:
                yield tag("ol" if is_numbered else "ul", *map(_item, items))
            case Grid() if block.rows:
                yield _table(block)
            case Waterfall(bars, size) if bars:
                label = f"Waterfall of {size} bytes"
                yield tag("ul", *map(_bar, bars), class_="waterfall", aria_label=label)
            case Plot():
                yield draw(block)
            case Fold(title, inner):
                yield tag("details", tag("summary", title), *_elements(inner))


def _item(item: Bullet) -> Element:
    text = tag("a", item.text, href=item.url) if item.url else item.text
    return tag("li", text, *(tag("p", detail, class_="quiet") for detail in item.details))


def _table(grid: Grid) -> Element:
    def row(name: str, texts: Iterable[str]) -> Element:
        cells = zip(grid.columns, texts, strict=True)
        return tag("tr", *(tag(name, t, class_="figure" if c.is_figure else "") for c, t in cells))

    head = row("th", (column.title for column in grid.columns))
    caption = [tag("caption", grid.title)] if grid.title else []
    return tag("table", *caption, head, *(row("td", texts) for texts in grid.texts()))


def _bar(bar: Bar) -> Element:
    place = f"margin-left:min({bar.left}%,100% - 2px);width:{bar.width}%"
    cells = tag("span", bar.label, title=bar.label), tag("span", tag("i", style=place))
    return tag("li", *cells, tag("span", bar.amount), class_=bar.style)
