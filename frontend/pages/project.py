"""A project's growth: its chart or the same figures as a table, and its jumps."""

from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from frontend.api.parameters import ChartQuery
from frontend.pages.base import find_project, page, show, with_chosen
from frontend.pages.tables import Table
from frontend.queries.figures import figure_rows, figures
from frontend.queries.jumps import Jump, jumps_of, marked_steps
from frontend.queries.libraries import followable
from frontend.queries.selection import Selection, select
from frontend.queries.series import standings
from frontend.queries.view import View
from ingest.intake.polling import pollable
from ingest.models import Build
from sizetrack.model.paths import short_name
from sizetrack.render.blocks import Column, Link

_MOST_JUMPS = 25
_MOST_STANDINGS = 60
_PAGE_ROWS = 50


@page()
def growth(request: HttpRequest, name: str) -> HttpResponse:
    project, query = find_project(name), ChartQuery.read(request)
    view = View.of(query | {"outlines": True})
    selection = select(project, query, query["variant"], view.outlines)
    measured = [series for series in selection.series if series.latest_id]
    shown = view.shown(selection)
    steps = marked_steps(shown, view)
    around_jumps = (pk for step in steps[:_MOST_JUMPS] for pk in (step.old, step.new))
    context: dict[str, Any] = {
        "project": project,
        "selection": selection,
        "colours": selection.colours,
        "shown_variants": {series.variant for series in selection.series},
        "view": view,
        "footprints": project.sources.filter(footprints=True).exists() or view.size == "footprint",
        "libraries": with_chosen(followable(selection.series, around_jumps), view.binary),
        "stackable": [(s.pk, selection.label(s)) for s in measured],
        "stacked": [series.pk for series in shown],
        "standings": standings(measured[:_MOST_STANDINGS]),
        "more_series": len(measured[_MOST_STANDINGS:]),
        "waiting": Build.objects.due().filter(source__project=project).count(),
        "unpolled": pollable().filter(project=project, polled_at=None).exists(),
        "has_outlines": view.outlined(shown).exists(),
        "site": request.build_absolute_uri("/").rstrip("/"),
    }
    tables = [_jumps(selection, view, jumps_of(steps, view), "csv" in request.GET)]
    if request.GET.get("as") == "table":
        paged = Paginator(figure_rows(selection, view), _PAGE_ROWS).get_page(
            request.GET.get("page")
        )
        context["paged"] = paged
        tables.append(_figures(selection, view, paged))
    return show(request, "project", context, tables)


def _lines(selection: Selection) -> dict[int, Link]:
    colours = selection.colours
    return {s.pk: Link(selection.label(s), colour=colours[s.variant]) for s in selection.series}


def _size_title(view: View) -> str:
    return f"{short_name(view.binary)}, {view.size}" if view.binary else view.size.capitalize()


def _figures(selection: Selection, view: View, rows: Any) -> Table:
    found, lines = figures(selection, view, rows), _lines(selection)
    sizes = [_size_title(view), *(found[0].layers if found else ())]
    columns = [Column("Version"), Column("Day"), Column("Variant")]
    return Table(
        "figures",
        "Sizes",
        [*columns, *(Column(title, "size") for title in sizes)],
        [
            [
                Link(each.version, reverse("build", args=[each.build]))
                if each.build
                else Link(f"{each.version} (outline)", reverse("outline", args=[each.outline])),
                *(each.day, lines[each.series], each.bytes, *each.layers.values()),
            ]
            for each in found
        ],
    )


def _jumps(selection: Selection, view: View, jumps: list[Jump], everything: bool) -> Table:
    lines, rows = _lines(selection), []
    has_owners = any(jump.owner or jump.ticket for jump in jumps)
    for jump in jumps if everything else jumps[:_MOST_JUMPS]:
        query: dict[str, object] = {"old": jump.old, "new": jump.new, "size": view.size}
        deltas = [jump.delta]
        if view.binary:
            query["binary"] = view.binary
            deltas.append(jump.build_delta)
        link = Link(jump.cause or "Explain this jump", f"{reverse('compare')}?{urlencode(query)}")
        owner = Link(jump.owner or "Ticket", jump.ticket) if jump.ticket else jump.owner
        rows.append([jump.version, lines[jump.series], *deltas, link, *[owner] * has_owners])
    sizes = [_size_title(view), "Whole build"] if view.binary else [_size_title(view)]
    columns = [
        *(Column("Version"), Column("Variant")),
        *(Column(title, "delta") for title in sizes),
        Column("Largest cause", "prose"),
        *[Column("Owner")] * has_owners,
    ]
    note = (
        f"The newest {len(rows)} of {len(jumps):,}; the CSV has all." if jumps[len(rows) :] else ""
    )
    return Table("jumps", "Jumps", columns, rows, note)
