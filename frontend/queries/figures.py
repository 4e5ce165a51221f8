"""A chart's figures as rows: every build, even where the chart draws only some."""

from datetime import date
from typing import Any, NamedTuple

from django.db.models import BigIntegerField, F, Value
from django.db.models.functions import Cast

from frontend.queries.chart import layers_of
from frontend.queries.libraries import with_size
from frontend.queries.selection import Selection
from frontend.queries.view import View


class Figure(NamedTuple):
    series: int
    build: int | None
    outline: int | None
    version: str
    day: date
    bytes: int
    layers: dict[str, int]


def figure_rows(selection: Selection, view: View) -> Any:
    """A query, newest first, of which `figures` takes all or a page."""
    rows = with_size(view.builds(series__in=view.shown(selection)), view)
    rows = rows.exclude(shown=None) if view.binary or view.size == "footprint" else rows
    columns = ("series", "build_key", "outline_key", "version", "day", "shown", "position")
    none = Cast(Value(None), BigIntegerField())
    rows = rows.annotate(build_key=F("id"), outline_key=none).values_list(*columns).order_by()
    outlines = view.outlined(view.shown(selection))
    if outlines.exists():
        sized = outlines.annotate(shown=F(f"{view.size}_bytes"))
        keyed = sized.annotate(build_key=none, outline_key=F("id"))
        rows = rows.union(keyed.values_list(*columns), all=True)
    return rows.order_by("-position", "-build_key")


def figures(selection: Selection, view: View, rows: Any) -> list[Figure]:
    if not view.is_stacked:
        return [Figure._make((*row[:-1], {})) for row in rows]
    totals = {row[1]: row[-2] for row in figure_rows(selection, view)}
    layers = layers_of(view.builds(series__in=view.shown(selection)), totals, view)
    places = {build: index for index, build in enumerate(totals)}
    return [
        Figure._make((*row[:-1], {layer.name: layer.y[places[row[1]]] for layer in layers}))
        for row in rows
        if row[1] in places
    ]


def spreadsheet(selection: Selection, view: View) -> tuple[list[str], list[list[object]]]:
    """Headers and rows, oldest first."""
    found = figures(selection, view, figure_rows(selection, view).reverse())
    labels = {series.pk: series.label for series in selection.series}
    size = f"{view.size}_bytes of {view.binary}" if view.binary else f"{view.size}_bytes"
    headers = ["series", "build", "version", "day", size, *(found[0].layers if found else ())]
    has_outlines = any(each.outline for each in found)
    return [*headers, *["outline"] * has_outlines], [
        [
            *(labels[each.series], each.build, each.version, each.day, each.bytes),
            *each.layers.values(),
            *[each.outline] * has_outlines,
        ]
        for each in found
    ]
