"""CSV in which a name stays text when a spreadsheet opens it."""

import csv
import io
from collections.abc import Iterable, Sequence

from django.http import HttpResponse
from django.utils.http import content_disposition_header


def csv_response(
    name: str, headers: Sequence[str], rows: Iterable[Sequence[object]]
) -> HttpResponse:
    text = io.StringIO()
    csv.writer(text).writerows([_as_text(cell) for cell in row] for row in (headers, *rows))
    response = HttpResponse(text.getvalue(), content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, f"{name}.csv") or ""
    return response


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and (
        cell.lstrip().startswith(tuple("=+-@")) or cell.startswith(tuple("\t\r"))
    )
    return f"'{cell}" if is_formula else cell
