"""One build, in tabs: where its bytes are, its long lists, and what would shrink it."""

from collections import Counter
from itertools import islice
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse

from frontend.api.parameters import ItemsQuery, RankingQuery
from frontend.colours import colours_in
from frontend.pages.address import pinned, query_of
from frontend.pages.advice import advice_tab
from frontend.pages.base import page, show
from frontend.pages.footprint import footprint_tab
from frontend.pages.tables import Table
from frontend.queries.contents import list_items, readable, unlisted_symbols
from frontend.queries.finding import find_build
from frontend.queries.history import FileHistory
from frontend.queries.recent import chart_url
from frontend.queries.reports import report_of
from ingest.judging.baselines import baseline_of
from ingest.models import Build
from ingest.storage import retention
from ingest.storage.breakdowns import FILES
from sizetrack.model.gpus.coverage import Coverage
from sizetrack.model.gpus.support import by_generation, support_table
from sizetrack.model.paths import short_names
from sizetrack.model.report import Binary, Report, sum_archs, sum_components, sum_sizes
from sizetrack.render.blocks import Column, Link
from sizetrack.render.reports import component_name, component_titles

_TABS = {
    "": "Overview",
    "advice": "Advice",
    "footprint": "Footprint",
    "families": "Kernel families",
    "kernels": "Kernels",
    "units": "Source files",
    "symbols": "Symbols",
    "files": "Files",
}
_PAGE_ROWS = 50
_MOST_ROWS = 15

Content = tuple[str, dict[str, Any], list[Table]]


@page(costly=True)
def build(request: HttpRequest, reference: str) -> HttpResponse:
    found, tab = find_build(reference), request.GET.get("tab", "")
    if tab not in _TABS:
        raise Http404("A build has no such tab.")
    history = FileHistory.of([] if found.candidate else [found.series])
    previous, baseline = history.beside(found.position), baseline_of(found)
    around = {
        "build": found,
        "address": reverse("build", args=[found.pk]) + query_of(pinned(request, {})).rstrip("?"),
        "chart_url": chart_url(found.series),
        "previous": previous
        or (
            baseline and {"url": reverse("build", args=[baseline.pk]), "version": baseline.version}
        ),
        "next": history.beside(found.position, later=True),
    }
    if found.state != Build.State.MEASURED:
        return show(request, "build_pending", around)
    report = report_of(found)
    content = {"": _overview, "advice": advice_tab, "footprint": _footprint}.get(tab, _list)
    name, context, tables = content(request, found, report)
    context |= around | {
        "report": report,
        "tab": tab,
        "tabs": _TABS,
        "coverage": [] if tab else by_generation(support_table(Coverage.of(report))),
        "policy": "" if found.has_detail else retention.policy(),
    }
    return show(request, name, context, tables)


def _overview(request: HttpRequest, build: Build, report: Report) -> Content:
    path = request.GET.get("binary", "")
    rank = RankingQuery.read(request)["rank"] or "installed"
    chosen = [binary for binary in report.binaries if path in ("", binary.path)]
    if path and not chosen:
        raise Http404("This build has no such binary.")
    colours, everything = colours_in(report), "csv" in request.GET
    sections = sum_sizes(row for binary in chosen for row in binary.sections.items())
    components = sum_components(cell for binary in chosen for cell in binary.cells)

    others = (  # so that each table adds up to the build
        Link(FILES, "?tab=files"),
        report.installed_bytes - sum(binary.bytes for binary in report.binaries),
        report.download_bytes - sum(binary.download_bytes for binary in report.binaries),
    )

    def ranked(key: str, what: str, rows: list[list[Any]], *more: Column) -> Table:
        rows.sort(key=lambda row: -row[1 if rank == "installed" else 2])
        if not everything and (rest := rows[_MOST_ROWS:]):
            sums = (
                sum(filter(None, each)) or None for each in islice(zip(*rest, strict=True), 1, None)
            )
            rows[_MOST_ROWS:] = [[f"{len(rest):,} more, which the CSV has", *sums]]
        if not path and (rows or key == "binaries"):
            rows.append([*others, *(None for _ in more)])
        columns = [Column(what, "name"), Column("Installed", "size"), Column("Download", "size")]
        return Table(key, key.capitalize(), [*columns, *more], rows)

    binary_rows = [
        [Link(b.path, f"?{urlencode({'binary': b.path})}#tables"), b.bytes, b.download_bytes]
        for b in report.binaries
    ]
    component_rows = [
        [Link(title, colour=colours[name]), s.bytes, s.download_bytes, s.gpu_bytes or None]
        for (name, s), title in zip(
            components.items(), component_titles(components, chosen), strict=True
        )
    ]
    tables = [
        _matrix(chosen, colours),
        ranked("binaries", "Binary", binary_rows),
        ranked("components", "Component", component_rows, Column("GPU code", "size")),
        ranked(
            "sections", "Section", [[n, s.bytes, s.download_bytes] for n, s in sections.items()]
        ),
    ]
    return "build", {"path": path, "rank": rank, "binary": next(iter(chosen), None)}, tables


def _footprint(request: HttpRequest, build: Build, report: Report) -> Content:
    return "build_footprint", *footprint_tab(build)


def _matrix(binaries: list[Binary], colours: dict[str, str]) -> Table:
    cells = [cell for binary in binaries for cell in binary.cells if cell.role == "gpu"]
    sizes: Counter[tuple[str, str]] = Counter()
    for cell in cells:
        sizes[cell.arch, cell.component] += cell.bytes
    components = list(sum_components(cells))
    totals = ("All installed", "Download", "Expanded")
    return Table(
        "archs",
        "GPU code: arch by component",
        [Column("Arch"), *(Column(title, "size") for title in (*components, *totals))],
        [
            [
                Link(arch, colour=colours[arch]),
                *(sizes.get((arch, c)) for c in components),
                s.bytes,
                s.download_bytes,
                s.expanded_bytes,
            ]
            for arch, s in sum_archs(cells).items()
        ],
    )


def _list(request: HttpRequest, build: Build, report: Report) -> Content:
    kind, query = request.GET["tab"], ItemsQuery.read(request)
    items = list_items(build, kind, **query)
    paged = Paginator(items, _PAGE_ROWS).get_page(request.GET.get("page"))
    columns = {
        "name": Column("Name", "name", "name"),
        "bytes": Column("Installed", "size", "-bytes"),
    }
    if kind in ("units", "files"):
        columns["download_bytes"] = Column("Download", "size", "-download_bytes")
    if kind in ("kernels", "families"):
        columns["count"] = Column("Copies" if kind == "kernels" else "Kernels", "count", "-count")
        columns["wasted_bytes"] = Column("In spare copies", "size", "-wasted_bytes")
    if kind != "files":
        columns |= {"component": Column("Component"), "binary": Column("Binary")}
    whole = "csv" in request.GET
    names = short_names(binary.path for binary in report.binaries)
    shown = {} if whole else {"binary": names.__getitem__, "component": component_name}
    if whole and kind == "symbols" and not query["search"]:
        items += unlisted_symbols(report, query["binary"], query["component"])
    rows = [
        [
            shown[key](getattr(item, key)) if key in shown else getattr(item, key) or None
            for key in columns
        ]
        for item in map(readable, items if whole else paged)
    ]
    table = Table("items", f"{_TABS[kind]} ({len(items):,})", list(columns.values()), rows)
    components = sum_components(cell for binary in report.binaries for cell in binary.cells)
    return "build_list", {"query": query, "paged": paged, "components": list(components)}, [table]
