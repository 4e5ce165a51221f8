"""One comparison: its waterfall, causes and evidence."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from sizetrack.cli.html.elements import tag, write_page
from sizetrack.explain.comparison import Cause, Comparison, Evidence
from sizetrack.explain.waterfall import bars
from sizetrack.sizes import format_delta, format_size
from sizetrack.text import shorten

_MOST_CAUSES = 12


def write_comparison(path: str, comparison: Comparison) -> None:
    section = tag("section", *explained(comparison, comparison.summary, is_open=True))
    write_page(path, f"{comparison.old.filename} → {comparison.new.filename}", [section])


def explained(comparison: Comparison, summary: str, is_open: bool = False) -> Iterator[Element]:
    yield tag("p", summary)
    yield _waterfall(comparison)
    facts: list[Element | str] = [change.text for change in comparison.changes]
    if comparison.commits_url:
        facts.append(tag("a", "The commits between the two", href=comparison.commits_url))
    facts += comparison.notes
    details = tag(
        "details",
        tag("summary", "Causes and evidence"),
        _causes(comparison.causes),
        tag("ul", *(tag("li", fact) for fact in facts), class_="quiet"),
    )
    if is_open:
        details.set("open", "")
    yield details
    if comparison.suspects:
        items = (
            tag("li", tag("a", each.text, href=each.url) if each.url else each.text)
            for each in comparison.suspects
        )
        yield from (tag("h2", "Suspects"), tag("ol", *items))


def _waterfall(comparison: Comparison) -> Element:
    rows = []
    for bar in bars(comparison):
        place = f"margin-left:min({bar.left}%,100% - 2px);width:{bar.width}%"
        amount = format_size(bar.bytes) if bar.is_total else format_delta(bar.bytes)
        cells = tag("span", bar.label, title=bar.label), tag("span", tag("i", style=place))
        rows.append(tag("li", *cells, tag("span", amount), class_=bar.style))
    return tag("ul", *rows, class_="waterfall", aria_label=f"Waterfall of {comparison.size} bytes")


def _causes(causes: list[Cause]) -> Element:
    def row(what: Element | str, alike: list[Cause]) -> Element:
        sums = (sum(c.delta(size) for c in alike) for size in ("installed", "download"))
        return tag("tr", tag("td", what), *(tag("td", format_delta(each)) for each in sums))

    rows = [
        row(tag("details", tag("summary", cause.text), *map(_evidence, cause.evidence)), [cause])
        for cause in causes[:_MOST_CAUSES]
    ]
    if rest := causes[_MOST_CAUSES:]:
        rows.append(row(f"Smaller causes: {len(rest)}", rest))
    head = tag("tr", *(tag("th", name) for name in ("Cause", "Installed", "Download")))
    return tag("table", head, *rows, row(tag("b", "Total"), causes))


def _evidence(table: Evidence) -> Element:
    rows = (
        tag(
            "tr",
            tag("td", shorten(row.name, 160), f" ({row.note})" if row.note else ""),
            tag("td", "" if table.share is None else format_delta(row.delta)),
        )
        for row in table.rows
    )
    caption = tag("caption", f"{table.heading()} ({table.size} bytes)")
    return tag("table", caption, *rows, class_="quiet")
