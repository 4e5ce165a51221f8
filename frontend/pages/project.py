"""A project's growth: its chart or the same figures as a table, and its jumps."""

from dataclasses import replace
from itertools import islice
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.urls import reverse
from rest_framework.exceptions import ValidationError

from frontend.api.parameters import ChartQuery
from frontend.pages.address import Parameters, links_of, pinned
from frontend.pages.base import page, show, with_chosen
from frontend.pages.forms import read_form
from frontend.pages.measuring import is_changing, offer
from frontend.pages.tables import Table
from frontend.queries.figures import figures
from frontend.queries.finding import find_project
from frontend.queries.history import FileHistory, ListedFile
from frontend.queries.jumps import Jump, jumps_of
from frontend.queries.libraries import followable
from frontend.queries.plotted import plotted
from frontend.queries.recent import recent_of
from frontend.queries.selection import Selection, select
from frontend.queries.view import View
from ingest.models import Series
from sizetrack.model.grouping import grouped
from sizetrack.model.paths import short_name
from sizetrack.naming.order import version_key
from sizetrack.render.blocks import Column, Link

_MOST_JUMPS = 25
_MOST_STEPS = 500  # from which those are taken: one jump may hit many series
_MOST_STANDINGS = 24
_PAGE_ROWS = 50


@page()
def growth(request: HttpRequest, name: str) -> HttpResponse:
    project = find_project(name)
    query, typed = read_form(request, ("since", "until", "first", "last"), _read)
    selection = select(project, query, query["variant"])
    view = View.of(query | {"outlines": True}, selection)
    shown, history = view.shown(selection), view.history(selection)
    jumps = _jumps_in(selection, view, everything="csv" in request.GET)
    sides = (side for jump in jumps[:_MOST_JUMPS] for side in (jump.old, jump.new))
    around_jumps = (side for side in sides if isinstance(side, int))
    by_interest = sorted(selection.series, key=lambda series: series.retired_at is not None)
    parameters = pinned(request, {**selection.pinned, **_pinned(view, shown)})
    has_footprints = project.sources.filter(footprints=True).exists()
    context: dict[str, Any] = {
        **links_of(parameters),
        **offer(history, shown, **view.bounds),
        "project": project,
        "selection": selection,
        "colours": selection.colours,
        "view": view,
        "typed": typed,
        "versions": [] if selection.is_nightly else _versions(shown, view),
        "footprints": has_footprints or view.size == "footprint",
        "lacks_footprints": view.size == "footprint" and not has_footprints,
        "libraries": with_chosen(followable(selection.series, around_jumps), view.binary),
        "stackable": [(s, selection.label(s)) for s in selection.available if view.is_stacked],
        "stacked": shown,
        "recent": recent_of(by_interest[:_MOST_STANDINGS]),
        "more_series": len(by_interest[_MOST_STANDINGS:]),
        "is_changing": is_changing(project),
        "site": request.build_absolute_uri("/").rstrip("/"),
    }
    tables = [_jumps(selection, view, jumps, "csv" in request.GET)]
    if request.GET.get("as") == "table":
        paged = Paginator(range(history.count()), _PAGE_ROWS).get_page(request.GET.get("page"))
        newest = history.end(paged.end_index()).files(view.size, view.binary)[::-1]
        context["paged"] = paged
        tables.append(
            _figures(selection, view, newest[paged.start_index() - 1 : paged.end_index()])
        )
    return show(request, "project", context, tables)


def _read(given: QueryDict) -> dict[str, Any]:
    query = ChartQuery.of(given)
    if query["since"] and query["until"] and query["since"] > query["until"]:
        raise ValidationError({"until": "This is before the first day."})
    if (
        query["first"]
        and query["last"]
        and version_key(query["first"]) > version_key(query["last"])
    ):
        raise ValidationError({"last": "This is before the first version."})
    return query


def _pinned(view: View, shown: list[Series]) -> Parameters:
    """Without what the view has no use for."""
    bounds: dict[str, list[object]] = {name: [] for name in ("since", "until", "first", "last")}
    return (
        bounds
        | {name: [value] for name, value in view.bounds.items()}
        | {
            "stack": [view.stack] * view.is_stacked,
            "series": [series.pk for series in shown if view.is_stacked],
            "binary": [*filter(None, [view.binary])],
        }
    )


def _versions(shown: list[Series], view: View) -> list[str]:
    return with_chosen(with_chosen(FileHistory.of(shown).versions(), view.first), view.last)


def _jumps_in(selection: Selection, view: View, everything: bool) -> list[Jump]:
    is_of_the_newest = not (everything or view.until or view.last)
    _, steps = plotted(selection, view, _MOST_STEPS if is_of_the_newest else None)
    return jumps_of(steps, view, selection.is_nightly)


def _lines(selection: Selection) -> dict[int, Link]:
    colours = selection.colours
    return {s.pk: Link(selection.label(s), colour=colours[s.variant]) for s in selection.available}


def _size_title(view: View) -> str:
    return f"{short_name(view.binary)}, {view.size}" if view.binary else view.size.capitalize()


def _figures(selection: Selection, view: View, files: list[ListedFile]) -> Table:
    (layers, found), lines = figures(selection, view, files), _lines(selection)
    sizes = [_size_title(view), *(layer.label for layer in layers)]
    columns = [Column("Version"), Column("Day"), Column("Variant")]
    return Table(
        "figures",
        "Sizes",
        [*columns, *(Column(title, "size") for title in sizes)],
        [
            [
                Link(f"{file.version} ({file.note})" if file.note else file.version, file.url),
                *(file.day, lines[file.series], file.shown, *parts),
            ]
            for file, parts in found
        ],
    )


def _jumps(selection: Selection, view: View, jumps: list[Jump], everything: bool) -> Table:
    """On the page, a variant's Pythons and platforms share a row."""
    lines, rows = _lines(selection), []
    variants = {series.pk: series.variant for series in selection.available}
    alike = grouped(jumps, lambda j: j if everything else (variants[j.series], j.x, j.delta > 0))
    has_owners = any(jump.owner or jump.ticket for jump in jumps)
    for group in islice(alike.values(), None if everything else _MOST_JUMPS):
        jump = max(group, key=lambda each: (bool(each.owner or each.ticket), abs(each.delta)))
        line, more = lines[jump.series], len(group) - 1
        line = replace(line, text=f"{line.text} and {more} more") if more else line
        deltas = [jump.delta, jump.build_delta] if view.binary else [jump.delta]
        owner = Link(jump.owner or "Ticket", jump.ticket) if jump.ticket else jump.owner
        rows.append([jump.version, line, *deltas, _evidence(jump, view), *[owner] * has_owners])
    sizes = [_size_title(view), "Whole build"] if view.binary else [_size_title(view)]
    columns = [
        *(Column("Version"), Column("Variant")),
        *(Column(title, "delta") for title in sizes),
        Column("Largest cause", "prose"),
        *[Column("Owner")] * has_owners,
    ]
    note = f"These are the newest {len(rows)}; the CSV has all." if len(alike) > len(rows) else ""
    return Table("jumps", "Jumps", columns, rows, note)


def _evidence(jump: Jump, view: View) -> Link:
    query = {"old": jump.old, "new": jump.new, "size": view.size}
    query |= {"binary": view.binary} if view.binary else {}
    return Link(jump.cause or "Explain this jump", f"{reverse('compare')}?{urlencode(query)}")
