"""What every page shares: errors, throttling, and tables that also download as CSV."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from rest_framework.exceptions import ValidationError

from frontend.api.access import Costly
from frontend.api.errors import problems_in
from frontend.pages.errors import error_response
from frontend.pages.tables import Table
from frontend.spreadsheets import csv_response
from sizetrack.errors import SizetrackError

View = Callable[..., HttpResponse]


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
        status = 400 if "typed" in context and context["typed"].problems else 200
        return render(request, f"pages/{name}.html", context | {"tables": by_key}, status=status)
    if (table := by_key.get(request.GET["csv"])) is None:
        raise Http404("This page has no such table.")
    return csv_response(table.key, [column.title for column in table.columns], table.texts())


def with_chosen(options: list[str], chosen: str) -> list[str]:
    """A list to pick from must offer what is picked now."""
    return list(dict.fromkeys([*options, chosen] if chosen else options))
