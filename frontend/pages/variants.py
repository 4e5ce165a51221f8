"""The variants of one version, side by side."""

from django.http import HttpRequest, HttpResponse

from frontend.api.parameters import VariantsQuery
from frontend.colours import colours_of
from frontend.pages.address import links_of, pinned
from frontend.pages.base import page, show, with_chosen
from frontend.pages.measuring import is_changing, offer
from frontend.pages.tables import Table
from frontend.queries.finding import find_project
from frontend.queries.history import NOT_MEASURED, FileHistory
from frontend.queries.selection import ALL
from frontend.queries.variants import SideBySide, choose, side_by_side
from sizetrack.model.archs import Arch
from sizetrack.render.blocks import Column, Link
from sizetrack.render.reports import component_name
from sizetrack.text import join_words

_MOST_ROWS, _MOST_COLUMNS = 14, 24


@page(costly=True)
def variants(request: HttpRequest, name: str) -> HttpResponse:
    project, query = find_project(name), VariantsQuery.read(request)
    selection, version, versions = choose(project, query, request.GET.get("chose", ""))
    found = side_by_side(selection, version, versions, query["size"])
    size = query["size"]
    largest = max((getattr(column, f"{size}_bytes") for column in found.columns), default=0)
    tables = [
        _across(found, dimension, size, "csv" in request.GET)
        for dimension in ("binary", "arch", "component")
    ]
    chosen = selection.pinned | {"version": [version]}
    if not query["python"]:
        chosen |= {"python": [], "chose": chosen.get("python", [])}
    elif query["python"] == ALL:
        chosen["python"] = [ALL]
    context = {
        **links_of(pinned(request, chosen)),
        **offer(
            FileHistory.of(selection.series).where(version=version),
            selection.series,
            version=version,
        ),
        "project": project,
        "selection": selection,
        "colours": selection.colours,
        "versions": with_chosen(versions, version) if versions else [],
        "chooses_python": not query["python"],
        "size": size,
        "found": found,
        "is_changing": is_changing(project),
        "bars": [
            (c, total := getattr(c, f"{size}_bytes"), f"{total / max(largest, 1) * 100:.1f}")
            for c in found.columns
        ],
    }
    return show(request, "variants", context, tables)


def _across(found: SideBySide, dimension: str, size: str, everything: bool) -> Table:
    field = "download_bytes" if size == "download" else "bytes"
    measured = [column for column in found.columns if column.build]
    shown = len(measured) if everything else _MOST_COLUMNS
    measured, more = measured[:shown], measured[shown:]
    columns = [
        {name: getattr(each, field) for name, each in c.sizes[dimension].items()} for c in measured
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
            Link(
                component_name(name) if dimension == "component" else name,
                colour=colours.get(name, ""),
            ),
            *(c.get(name) for c in columns),
        ]
        for name in names[:most]
    ]
    if rest := names[most:]:
        rows.append([f"{len(rest)} more", *(sum(c.get(name, 0) for name in rest) for c in columns)])
    headers = [
        Column(dimension.capitalize(), "name"),
        *(Column(c.label, "size") for c in measured),
    ]
    others = join_words(column.label for column in found.columns if not column.build)
    note = f"Left out, as {NOT_MEASURED}: {others}." if others else ""
    note += f" The CSV has {len(more)} more series." if more else ""
    return Table(dimension, f"By {dimension}", headers, rows, note)
