"""What every page shares: errors, throttling, and tables that also download as CSV."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html, format_html_join
from django.views.decorators.http import require_safe
from rest_framework.exceptions import ValidationError

from frontend.api.access import Costly
from frontend.api.errors import problems_in
from frontend.pages.errors import error_response
from frontend.spreadsheets import csv_response
from frontend.templatetags import sizes
from ingest.models import Project
from sizetrack.errors import SizetrackError
from sizetrack.text import shorten

View = Callable[..., HttpResponse]

_SHOWN_CHARACTERS = {"name": 160, "prose": 500}


@dataclass(frozen=True)
class Link:
    text: str
    href: str = ""
    colour: str = ""


@dataclass(frozen=True)
class Column:
    title: str
    kind: str = "text"  # or name, prose, size, delta, count
    sort: str = ""  # the ordering that its header asks for

    @property
    def reversed(self) -> str:
        return self.sort[1:] if self.sort.startswith("-") else f"-{self.sort}"


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]

    def body(self) -> str:
        """Written here because the template language is too slow for a thousand cells."""
        cell = '<td class="{}">{}</td>'
        rows = (
            (
                format_html_join(
                    "",
                    cell,
                    ((c.kind, _cell(c, v)) for c, v in zip(self.columns, row, strict=True)),
                ),
            )
            for row in self.rows
        )
        return format_html_join("\n", "<tr>{}</tr>", rows)


def page(costly: bool = False) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @require_safe
        @wraps(view)
        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
            if costly and not Costly().allow_request(request, None):  # type: ignore[arg-type]
                return error_response(request, 429, "Too many requests. Wait a minute, or sign in.")
            try:
                return view(request, **arguments)
            except ValidationError as error:
                problem = next(problems_in(error.detail, None))
                return error_response(request, 400, problem.message, problem.field or "")
            except SizetrackError as error:
                return error_response(request, 400, str(error))

        guarded.throttle_classes = [Costly] if costly else []  # type: ignore[attr-defined]
        return guarded

    return decorate


def show(
    request: HttpRequest, name: str, context: dict[str, Any], tables: Sequence[Table] = ()
) -> HttpResponse:
    """The page, or with `?csv=KEY` one of its tables."""
    by_key = {table.key: table for table in tables}
    if "csv" not in request.GET:
        return render(request, f"pages/{name}.html", context | {"tables": by_key})
    if (table := by_key.get(request.GET["csv"])) is None:
        raise Http404("This page has no such table.")
    rows = ([cell.text if isinstance(cell, Link) else cell for cell in row] for row in table.rows)
    return csv_response(table.key, [column.title for column in table.columns], rows)


def find_project(name: str) -> Project:
    if project := Project.objects.filter(name=name).first():
        return project
    raise Http404(f"There is no project {shorten(name, 100)}.")


def _cell(column: Column, value: Any) -> str:
    if value is None:
        return ""
    if column.kind in ("size", "delta"):
        return sizes.size(value) if column.kind == "size" else sizes.delta(value)
    if column.kind == "count":
        return f"{value:,}"
    link = value if isinstance(value, Link) else Link(str(value))
    text = shorten(link.text, _SHOWN_CHARACTERS.get(column.kind, 60))
    if text != link.text:
        text = format_html(
            '<details class="long"><summary>{}</summary>{}</details>', text, link.text
        )
    if link.href:
        text = format_html('<a href="{}">{}</a>', link.href, text)
    return (
        format_html('<i class="swatch" style="background:{}"></i>{}', link.colour, text)
        if link.colour
        else text
    )


def with_chosen(options: list[str], chosen: str) -> list[str]:
    """A list to pick from must offer what is picked now."""
    return list(dict.fromkeys([*options, chosen] if chosen else options))
