"""The variants of one version, side by side."""

from django.http import HttpRequest, HttpResponse

from frontend.api.parameters import VariantsQuery
from frontend.colours import colours_of
from frontend.pages.base import find_project, page, show
from frontend.pages.tables import Table
from frontend.queries.selection import select
from frontend.queries.variants import SideBySide, side_by_side
from sizetrack.model.archs import Arch
from sizetrack.render.blocks import Column, Link

_MOST_ROWS = 14


@page(costly=True)
def variants(request: HttpRequest, name: str) -> HttpResponse:
    project, query = find_project(name), VariantsQuery.read(request)
    selection = select(project, query, query["variant"])
    found = side_by_side(selection, query["version"], query["size"])
    size = query["size"]
    largest = max((getattr(column, f"{size}_bytes") for column in found.columns), default=0)
    tables = [
        _across(found, dimension, size, "csv" in request.GET)
        for dimension in ("binary", "arch", "component")
    ]
    context = {
        "project": project,
        "selection": selection,
        "colours": selection.colours,
        "version": query["version"],
        "size": size,
        "found": found,
        "bars": [
            (c, total := getattr(c, f"{size}_bytes"), f"{total / max(largest, 1) * 100:.1f}")
            for c in found.columns
        ],
    }
    return show(request, "variants", context, tables)


def _across(found: SideBySide, dimension: str, size: str, everything: bool) -> Table:
    field = "download_bytes" if size == "download" else "bytes"
    columns = [
        {name: getattr(each, field) for name, each in c.sizes[dimension].items()}
        for c in found.columns
    ]
    names = sorted(
        {name for c in columns for name in c},
        key=lambda name: (-max(c.get(name, 0) for c in columns), name),
    )
    if dimension == "arch":
        names.sort(key=lambda name: (name.startswith("["), Arch.of(name)))
    most = len(names) if everything or dimension == "arch" else _MOST_ROWS
    colours = {} if dimension == "binary" else colours_of(names)
    rows: list[list[object]] = [
        [
            Link(name, colour=colours.get(name, "")),
            *(c.get(name) for c in columns),
        ]
        for name in names[:most]
    ]
    if rest := names[most:]:
        rows.append([f"{len(rest)} more", *(sum(c.get(name, 0) for name in rest) for c in columns)])
    headers = [
        Column(dimension.capitalize(), "name"),
        *(Column(c.label, "size") for c in found.columns),
    ]
    return Table(dimension, f"By {dimension}", headers, rows)
