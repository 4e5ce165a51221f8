"""One build, in tabs: where its bytes are, its long lists, and what would shrink it."""

from collections import Counter
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse

from frontend.api.parameters import AdviceQuery, ItemsQuery
from frontend.colours import colour_of
from frontend.pages.base import Column, Link, Table, page, show
from frontend.queries.advice import advice_on
from frontend.queries.contents import list_items, readable
from frontend.queries.reports import find_build, report_of
from ingest.judging.plans import tightest_ceiling
from ingest.models import Build
from ingest.storage import retention
from sizetrack.archs import in_order
from sizetrack.explain.gpus.coverage import Coverage, by_generation
from sizetrack.limits import LIMITS
from sizetrack.measure.paths import short_name
from sizetrack.measure.report import Binary, Report, sum_archs, sum_components, sum_sizes

_TABS = {
    "": "Overview",
    "advice": "Advice",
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
    if found.state != Build.State.MEASURED:
        return show(request, "build_pending", {"build": found})
    report = report_of(found)
    if tab == "advice":
        name, context, tables = _advice(request, found, report)
    else:
        name, context, tables = (_list if tab else _overview)(request, report)
    context |= {
        "build": found,
        "report": report,
        "tab": tab,
        "tabs": _TABS,
        "previous": found.series.latest if found.candidate else found.neighbour(),
        "next": None if found.candidate else found.neighbour(later=True),
        "coverage": [] if tab else by_generation(Coverage.of(report).table),
        "policy": "" if found.has_detail else retention.policy(),
    }
    return show(request, name, context, tables)


def _overview(request: HttpRequest, report: Report) -> Content:
    path = request.GET.get("binary", "")
    chosen = [binary for binary in report.binaries if path in ("", binary.path)]
    if path and not chosen:
        raise Http404("This build has no such binary.")
    most = None if "csv" in request.GET else _MOST_ROWS
    sizes = [Column("Installed", "size"), Column("Download", "size")]
    sections = sum_sizes(row for binary in chosen for row in binary.sections.items())
    components = sum_components(cell for binary in chosen for cell in binary.cells)
    tables = [
        _matrix(chosen),
        Table(
            "binaries",
            "Largest binaries",
            [Column("Binary", "name"), *sizes],
            [
                [
                    Link(b.path, f"?{urlencode({'binary': b.path})}#tables"),
                    b.bytes,
                    b.download_bytes,
                ]
                for b in report.binaries[:most]
            ],
        ),
        Table(
            "components",
            "Components",
            [Column("Component", "name"), *sizes, Column("GPU code", "size")],
            [
                [Link(n, colour=colour_of(n)), s.bytes, s.download_bytes, s.gpu_bytes or None]
                for n, s in components.items()
            ],
        ),
        Table(
            "sections",
            "Largest sections",
            [Column("Section", "name"), *sizes],
            [
                [name, size.bytes, size.download_bytes]
                for name, size in list(sections.items())[:most]
            ],
        ),
    ]
    return "build", {"path": path, "binary": next(iter(chosen), None)}, tables


def _matrix(binaries: list[Binary]) -> Table:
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
                Link(arch, colour=colour_of(arch)),
                *(sizes.get((arch, c)) for c in components),
                s.bytes,
                s.download_bytes,
                s.expanded_bytes,
            ]
            for arch, s in sum_archs(cells).items()
        ],
    )


def _advice(request: HttpRequest, build: Build, report: Report) -> Content:
    query = AdviceQuery.read(request)
    advice, (ceiling, _) = advice_on(build, query), tightest_ceiling(build)
    archs = sum_archs(
        cell for binary in report.binaries for cell in binary.cells if cell.role == "gpu"
    )
    fields = (
        "kind",
        "subject",
        "installed_saving",
        "download_saving",
        "estimate",
        "text",
        "how",
        "catch",
    )
    rows = [[getattr(remedy, field) for field in fields] for remedy in advice.advice]
    context = {
        "advice": advice,
        "archs": archs,
        "outcome": advice.what_if or advice,
        "query": query,
        "ceiling": ceiling,
        "limits": LIMITS.values(),
        "keepable": in_order({each.arch for each in advice.coverage} & archs.keys()),
    }
    return (
        "build_advice",
        context,
        [Table("advice", "Advice", [Column(field) for field in fields], rows)],
    )


def _list(request: HttpRequest, report: Report) -> Content:
    kind, query = request.GET["tab"], ItemsQuery.read(request)
    items = list_items(report, kind, **query)
    paged = Paginator(items, _PAGE_ROWS).get_page(request.GET.get("page"))
    columns = {
        "name": Column("Name", "name", "name"),
        "bytes": Column("Installed", "size", "-bytes"),
    }
    if kind in ("units", "files"):
        columns["download_bytes"] = Column("Download", "size")
    if kind in ("kernels", "families"):
        columns["count"] = Column("Copies" if kind == "kernels" else "Kernels", "count", "-count")
        columns["wasted_bytes"] = Column("In spare copies", "size", "-wasted_bytes")
    if kind != "files":
        columns |= {"component": Column("Component"), "binary": Column("Binary")}
    whole = "csv" in request.GET
    rows = [
        [
            short_name(item.binary) if key == "binary" and not whole else getattr(item, key) or None
            for key in columns
        ]
        for item in map(readable, items if whole else paged)
    ]
    table = Table("items", f"{_TABS[kind]} ({len(items):,})", list(columns.values()), rows)
    components = sum_components(cell for binary in report.binaries for cell in binary.cells)
    return "build_list", {"query": query, "paged": paged, "components": list(components)}, [table]
