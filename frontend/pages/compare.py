"""Two builds: the summary, a waterfall, and each cause with its evidence."""

import sys
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from frontend.api.parameters import ComparePageQuery
from frontend.pages.address import pinned, query_of
from frontend.pages.base import page, show, with_chosen
from frontend.pages.measuring import offer
from frontend.pages.picking import Pick, partner_of, reference_of
from frontend.pages.tables import Table
from frontend.queries.finding import find_file
from frontend.queries.history import FileHistory
from frontend.queries.libraries import libraries_of
from frontend.queries.recent import recent_of
from frontend.queries.reports import comparison_of
from frontend.queries.series import listed_series
from ingest.judging.causes import compare_builds
from ingest.models import Build, OutlinedFile, Series
from ingest.storage.footprints import NoFootprintError
from sizetrack.explain.selecting import NoSuchBinaryError
from sizetrack.model.comparison import Comparison
from sizetrack.model.quantities import MEASURES
from sizetrack.render.comparisons import (
    FOLDED,
    causes_of,
    comparison_blocks,
    evidence_of,
    waterfall_of,
)
from sizetrack.render.markdown import to_markdown
from sizetrack.text import natural_key

_MOST_CAUSES = 30
_CAUSE_FIELDS = ("kind", "subject", "installed_delta", "download_delta", "text")


@page(costly=True)
def compare(request: HttpRequest) -> HttpResponse:
    query, all_series = ComparePageQuery.read(request), _all_series()
    if not (query["old"] and query["new"]):
        return _suggest(request, query, all_series)
    old, new = (find_file(query[side]) for side in ("old", "new"))
    sides = {"old": Pick(old, new), "new": Pick(new, old)}
    context: dict[str, Any] = {
        "old": old,
        "new": new,
        "sides": sides,
        "address": query_of(pinned(request, {k: [v.reference] for k, v in sides.items()})),
        "all_series": all_series,
        "pending": [side for side in sides.values() if not side.is_measured],
    }
    if outlines := [row.pk for row in (old, new) if isinstance(row, OutlinedFile)]:
        series = [old.series, new.series]
        context |= offer(FileHistory.of(series).only([], outlines), series, ids=outlines)
    if context["pending"] or old == new:
        sizes = ((n, getattr(old, f"{n}_bytes"), getattr(new, f"{n}_bytes")) for n in MEASURES)
        context["changes"] = [(n, a, b, b - a) for n, a, b in sizes if a and b and old != new]
        context["is_first"] = old == new == partner_of(new, later=False)
        return show(request, "compare", context)
    assert isinstance(old, Build) and isinstance(new, Build)
    binary, size = query["binary"], query["size"]
    binary = "" if size == "footprint" else binary
    try:
        comparison = comparison_of(old, new, binary, size)
    except NoFootprintError as error:
        context["no_footprint"], size = str(error), None
        comparison = comparison_of(old, new, binary, size)
    except NoSuchBinaryError:
        context["absent"], binary = binary, ""
        comparison = comparison_of(old, new, binary, size)
    if request.GET.get("csv", "").startswith("cause-"):
        comparison = compare_builds(old, new, binary, size, most_rows=sys.maxsize)
    context |= {"binary": binary, "libraries": with_chosen(libraries_of([old, new]), binary)}
    context["size"] = size or comparison.size
    if old.footprint_bytes is not None and new.footprint_bytes is not None:
        context |= {
            "footprints": True,
            "footprint_delta": new.footprint_bytes - old.footprint_bytes,
        }
    return _show_comparison(request, comparison, context)


def _show_comparison(
    request: HttpRequest, comparison: Comparison, context: dict[str, Any]
) -> HttpResponse:
    causes = comparison.causes
    evidence = [
        [Table.of(grid, prefix=f"cause-{rank}-") for grid in evidence_of(cause)]
        for rank, cause in enumerate(causes[:_MOST_CAUSES], start=1)
    ]
    context |= {
        "comparison": comparison,
        "bars": waterfall_of(comparison).bars,
        "causes": list(zip(causes, evidence, strict=False)),
        "sums": causes_of(comparison, _MOST_CAUSES).rows[len(evidence) :],
        "markdown": to_markdown(comparison_blocks(comparison, FOLDED)),
    }
    rows = [[getattr(cause, field) for field in _CAUSE_FIELDS] for cause in causes]
    table = Table.for_csv("causes", _CAUSE_FIELDS, rows)
    return show(request, "compare", context, [table, *(t for tables in evidence for t in tables)])


def _all_series() -> list[tuple[Series, object]]:
    """Each with its latest measured build, or else its newest file."""
    found = sorted(listed_series(), key=lambda s: (s.project.name, s.channel, natural_key(s.label)))
    newest = {r.series: r.newest.reference for r in recent_of(s for s in found if not s.latest_id)}
    return [(s, pick) for s in found if (pick := s.latest_id or newest.get(s))]


def _suggest(
    request: HttpRequest, query: dict[str, Any], all_series: list[tuple[Series, object]]
) -> HttpResponse:
    """Start from a build and its neighbour."""
    if query["old"]:
        old = find_file(query["old"])
        new = partner_of(old, later=True)
    elif query["new"] or all_series:
        longest = max(
            all_series,
            key=lambda each: (not each[0].retired_at, len(each[0].recent)),
            default=(None, ""),
        )
        new = find_file(query["new"] or str(longest[1]))
        old = partner_of(new, later=False)
    else:
        return show(request, "compare", {})
    sides = {"old": [reference_of(old)], "new": [reference_of(new)]}
    return redirect(reverse("compare") + query_of({**sides, **pinned(request, sides)}))
