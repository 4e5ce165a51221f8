"""A project's growth, and the variants of one version side by side."""

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from frontend.api.parameters import ChartQuery, VariantsQuery
from frontend.colours import colour_of
from frontend.pages.base import Column, Link, Table, find_project, page, show, with_chosen
from frontend.queries.chart import JUMP_KINDS, View, library_names, stacked_series
from frontend.queries.selection import Selection, select
from frontend.queries.series import DIMENSIONS, standings
from frontend.queries.variants import SideBySide, side_by_side
from ingest.models import Build, Hit
from sizetrack.archs import Arch

_MOST_JUMPS = 25
_MOST_ROWS = 14
_MOST_STANDINGS = 60


@page()
def growth(request: HttpRequest, name: str) -> HttpResponse:
    project, query = find_project(name), ChartQuery.read(request)
    selection, view = select(project, query, query["variant"]), View.of(query)
    context = {
        "project": project,
        "selection": selection,
        "shown_variants": {series.variant for series in selection.series},
        "view": view,
        "dimensions": DIMENSIONS,
        "libraries": with_chosen(library_names(selection), view.binary),
        "stackable": [(s.pk, selection.label(s)) for s in selection.series],
        "stacked": [series.pk for series in stacked_series(selection, view)],
        "standings": standings(selection.series[:_MOST_STANDINGS]),
        "more_series": len(selection.series[_MOST_STANDINGS:]),
        "waiting": Build.objects.due().filter(source__project=project).count(),
    }
    return show(request, "project", context, [_jumps(selection, view, "csv" in request.GET)])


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
        "size": size,
        "found": found,
        "bars": [
            (c, total := getattr(c, f"{size}_bytes"), f"{total / max(largest, 1) * 100:.1f}")
            for c in found.columns
        ],
    }
    return show(request, "variants", context, tables)


def _jumps(selection: Selection, view: View, everything: bool) -> Table:
    hits = Hit.objects.filter(
        series__in=selection.series, incident__kind__in=JUMP_KINDS, good__isnull=False
    ).exclude(bad=None)
    hits = hits.filter(bad__day__gte=view.since) if view.since else hits
    hits = hits.filter(bad__day__lte=view.until) if view.until else hits
    series = {each.pk: each for each in selection.series}
    newest = hits.order_by("-until", "series", "id").values_list(
        "series",
        "good",
        "bad",
        "bad__version",
        f"good__{view.size}_bytes",
        f"bad__{view.size}_bytes",
        "cause",
    )
    rows: dict[int, list[object]] = {}
    for pk, old, new, version, before, after, cause in (
        newest if everything else newest[: 3 * _MOST_JUMPS]
    ):
        line = Link(selection.label(series[pk]), colour=colour_of(series[pk].variant))
        link = Link(
            cause.get(view.size, "Explain this jump"),
            f"{reverse('compare')}?old={old}&new={new}&size={view.size}",
        )
        rows.setdefault(new, [version, line, after - before, link])
    columns = [
        Column("Version"),
        Column("Variant"),
        Column(view.size.capitalize(), "delta"),
        Column("Largest cause", "prose"),
    ]
    return Table(
        "jumps", "Jumps", columns, list(rows.values())[: None if everything else _MOST_JUMPS]
    )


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
    rows: list[list[object]] = [
        [
            Link(name, colour="" if dimension == "binary" else colour_of(name)),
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
