"""A chart's figures as rows: every build, even where the chart draws only some."""

from datetime import date
from typing import Any, NamedTuple

from frontend.queries.chart import layers_of
from frontend.queries.libraries import with_size
from frontend.queries.selection import Selection
from frontend.queries.view import View


class Figure(NamedTuple):
    series: int
    build: int
    version: str
    day: date
    bytes: int
    layers: dict[str, int]


def figure_rows(selection: Selection, view: View) -> Any:
    """A query, newest first, of which `figures` takes all or a page."""
    rows = with_size(view.builds(series__in=view.shown(selection)), view)
    rows = rows.exclude(shown=None) if view.binary or view.size == "footprint" else rows
    return rows.order_by("-position", "-id").values_list("series", "id", "version", "day", "shown")


def figures(selection: Selection, view: View, rows: Any) -> list[Figure]:
    if not view.is_stacked:
        return [Figure._make((*row, {})) for row in rows]
    totals = {row[1]: row[-1] for row in figure_rows(selection, view)}
    layers = layers_of(view.builds(series__in=view.shown(selection)), totals, view)
    places = {build: index for index, build in enumerate(totals)}
    return [
        Figure._make((*row, {layer.name: layer.y[places[row[1]]] for layer in layers}))
        for row in rows
        if row[1] in places
    ]


def spreadsheet(selection: Selection, view: View) -> tuple[list[str], list[list[object]]]:
    """Headers and rows, oldest first."""
    found = figures(selection, view, figure_rows(selection, view).reverse())
    labels = {series.pk: series.label for series in selection.series}
    size = f"{view.size}_bytes of {view.binary}" if view.binary else f"{view.size}_bytes"
    headers = ["series", "build", "version", "day", size, *(found[0].layers if found else ())]
    return headers, [
        [labels[each.series], each.build, each.version, each.day, each.bytes, *each.layers.values()]
        for each in found
    ]
