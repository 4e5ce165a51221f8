"""Two builds: the summary, a waterfall, and each cause with its evidence."""

from typing import Any
from urllib.parse import urlencode

from django.db.models import CharField
from django.db.models.functions import Cast
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html_join

from frontend.api.parameters import CompareQuery
from frontend.pages.base import Column, Table, page, show, with_chosen
from frontend.queries.reports import comparison_of, find_build
from frontend.queries.series import breakdowns_of, measured_series
from ingest.models import Build
from sizetrack.explain.comparison import Comparison, Evidence, waterfall
from sizetrack.explain.markdown import to_markdown
from sizetrack.text import natural_key

_MOST_CAUSES = 30


@page(costly=True)
def compare(request: HttpRequest) -> HttpResponse:
    all_series = sorted(
        measured_series(), key=lambda s: (s.project.name, s.channel, natural_key(s.label))
    )
    if not (request.GET.get("old") and request.GET.get("new")):
        return _suggest(request, all_series)
    query = CompareQuery.read(request)
    old, new = (find_build(query[side]) for side in ("old", "new"))
    comparison = comparison_of(old, new, query["binary"], query["size"])
    causes = comparison.causes
    evidence = [
        [_evidence(i, table) for table in cause.evidence]
        for i, cause in enumerate(causes[:_MOST_CAUSES])
    ]
    rest = causes[_MOST_CAUSES:]
    sizes = breakdowns_of([old, new], "binary").values()
    libraries = sorted(
        ((-size, name) for rows in sizes for name, (size, _) in rows.items() if name[:1] != "[")
    )
    context = {
        "comparison": comparison,
        "old": old,
        "new": new,
        "sides": [("old", old, _options(old)), ("new", new, _options(new))],
        "all_series": all_series,
        "binary": query["binary"],
        "libraries": with_chosen([name for _, name in libraries[:60]], query["binary"]),
        "bars": _bars(comparison),
        "causes": list(zip(causes, evidence, strict=False)),
        "rest": (
            len(rest),
            sum(c.installed_delta for c in rest),
            sum(c.download_delta for c in rest),
        ),
        "markdown": to_markdown(comparison),
    }
    table = Table(
        "causes",
        "Causes",
        [
            Column(title)
            for title in ("kind", "subject", "installed_delta", "download_delta", "text")
        ],
        [[c.kind, c.subject, c.installed_delta, c.download_delta, c.text] for c in causes],
    )
    return show(
        request, "compare", context, [table, *(each for tables in evidence for each in tables)]
    )


def _suggest(request: HttpRequest, all_series: list[Any]) -> HttpResponse:
    """With one build given, or none, start from a build and the one before it."""
    given = request.GET.get("new") or request.GET.get("old")
    longest = max(all_series, key=lambda series: len(series.recent), default=None)
    if not given and not longest:
        return show(request, "compare", {})
    new = find_build(given or f"latest-{longest.pk}")  # type: ignore[union-attr]
    others = (series.latest for series in all_series if series.latest != new)
    old = (new.series.latest if new.candidate else new.neighbour()) or next(others, new)
    return redirect(f"{reverse('compare')}?{urlencode({'old': old.pk, 'new': new.pk})}")


def _options(chosen: Build) -> str:
    builds = Build.objects.history().filter(series=chosen.series_id).reverse()
    rows = list(builds.values_list("id", "version", Cast("day", CharField())))
    if chosen.candidate:
        rows.insert(0, (chosen.pk, chosen.version, "candidate"))
    return format_html_join(
        "",
        '<option value="{}"{}>{} ({})</option>',
        ((pk, " selected" if pk == chosen.pk else "", *rest) for pk, *rest in rows),
    )


def _bars(comparison: Comparison) -> list[dict[str, object]]:
    steps = waterfall(comparison)
    levels = [comparison.new.bytes(comparison.size), *(step.start for step in steps)]
    # The axis is cut, as a margin before the lowest level shows: most jumps are a few percent.
    span = max(max(levels) - min(levels), 1)
    low = max(min(levels) - span * 0.15, 0)

    def percent(amount: float) -> str:
        return f"{amount / max(max(levels) - low, 1) * 100:.2f}"

    def total(label: str, size: int) -> dict[str, object]:
        return {
            "label": label,
            "total": size,
            "left": 0,
            "width": percent(size - low),
            "cut": low > 0,
        }

    bars = [
        {
            "label": s.label,
            "delta": s.delta,
            "left": percent(min(s.start, s.start + s.delta) - low),
            "width": percent(abs(s.delta)),
        }
        for s in steps
    ]
    return [total("Old", steps[0].start), *bars, total("New", levels[0])] if steps else []


def _evidence(index: int, table: Evidence) -> Table:
    columns = {
        "name": Column(table.title, "name"),
        "delta": Column(table.size.capitalize(), "delta"),
        "download_delta": Column("Download", "delta"),
        "note": Column("Note"),
    }
    used = {
        key: c
        for key, c in columns.items()
        if any(getattr(r, key) not in (None, "") for r in table.rows)
    }
    if table.share is None:
        del used["delta"]
    return Table(
        f"cause-{index + 1}-{table.kind}",
        table.heading(),
        list(used.values()),
        [[getattr(r, k) for k in used] for r in table.rows],
    )
