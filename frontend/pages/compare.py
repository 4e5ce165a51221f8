"""Two builds: the summary, a waterfall, and each cause with its evidence."""

import sys
from typing import Any
from urllib.parse import urlencode

from django.db.models import CharField
from django.db.models.functions import Cast
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html_join

from frontend.api.parameters import CompareQuery
from frontend.pages.base import page, show, with_chosen
from frontend.pages.tables import Table
from frontend.queries.libraries import libraries_of
from frontend.queries.reports import comparison_of, find_build
from frontend.queries.series import measured_series
from ingest.judging.baselines import baseline_of
from ingest.judging.causes import compare_builds
from ingest.models import Build, Series
from ingest.storage.footprints import NoFootprintError
from sizetrack.explain.selecting import NoSuchBinaryError
from sizetrack.model.comparison import Comparison
from sizetrack.render.blocks import Column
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
    all_series = sorted(
        measured_series(), key=lambda s: (s.project.name, s.channel, natural_key(s.label))
    )
    if not (request.GET.get("old") and request.GET.get("new")):
        return _suggest(request, all_series)
    query = CompareQuery.read(request)
    old, new = (find_build(query[side]) for side in ("old", "new"))
    old_name, new_name = _headings(old, new)
    context: dict[str, Any] = {
        "old": old,
        "new": new,
        "old_name": old_name,
        "new_name": new_name,
        "sides": [("old", old, _options(old)), ("new", new, _options(new))],
        "all_series": all_series,
        "unmeasured": [build for build in (old, new) if build.state != Build.State.MEASURED],
    }
    if context["unmeasured"] or old == new:
        return show(request, "compare", context)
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
    table = Table("causes", "Causes", [Column(field) for field in _CAUSE_FIELDS], rows)
    return show(request, "compare", context, [table, *(t for tables in evidence for t in tables)])


def _suggest(request: HttpRequest, all_series: list[Series]) -> HttpResponse:
    """Start from a build and its neighbour. One that has none is paired with no stranger."""
    if given := request.GET.get("old"):
        old = find_build(given)
        new = old.neighbour(later=True) or old
    elif request.GET.get("new") or all_series:
        longest = max(all_series, key=lambda series: len(series.recent), default=None)
        new = find_build(request.GET.get("new") or f"latest-{longest and longest.pk}")
        old = baseline_of(new) or new
    else:
        return show(request, "compare", {})
    return redirect(f"{reverse('compare')}?{urlencode({'old': old.pk, 'new': new.pk})}")


def _headings(old: Build, new: Build) -> list[str]:
    """Package, version and variant, and whatever else differs."""
    names = []
    for build, other in ((old, new), (new, old)):
        series = build.series
        words = [series.package, build.version, series.variant]
        for facet in ("python", "platform", "format", "channel"):
            if getattr(series, facet) != getattr(other.series, facet):
                words.append(getattr(series, facet))
        if series.project_id != other.series.project_id:
            words.insert(0, f"{series.project.name}:")
        names.append(" ".join(words))
    if names[0] == names[1] and old != new:
        return [f"{name} (build {b.pk})" for name, b in zip(names, (old, new), strict=True)]
    return names


def _options(chosen: Build) -> str:
    builds = Build.objects.history().filter(series=chosen.series_id).reverse()
    rows = list(builds.values_list("id", "version", Cast("day", CharField())))
    if chosen.candidate or chosen.state != Build.State.MEASURED:
        rows.insert(
            0, (chosen.pk, chosen.version, "candidate" if chosen.candidate else chosen.state)
        )
    return format_html_join(
        "",
        '<option value="{}"{}>{} ({})</option>',
        ((pk, " selected" if pk == chosen.pk else "", *rest) for pk, *rest in rows),
    )
