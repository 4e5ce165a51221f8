"""A build's tab for what would shrink it: a plan, a what-if, and all remedies."""

from functools import partial
from typing import Any

from django.http import HttpRequest, QueryDict
from rest_framework.exceptions import ValidationError

from frontend.api.parameters import AdviceQuery, RankingQuery
from frontend.colours import colours_in
from frontend.pages.forms import Typed, read_form
from frontend.pages.tables import Table
from frontend.queries.advice import advice_on
from ingest.judging.plans import tightest_ceiling
from ingest.models import Build
from sizetrack.advice.advise import Advice, advise
from sizetrack.errors import SizetrackError
from sizetrack.model.archs import in_order
from sizetrack.model.limits import LIMITS
from sizetrack.model.ownership import Ownership
from sizetrack.model.report import Report, sum_archs, sum_sizes

_PLAN = ("target", "size", "binary", "keep_arch")


def advice_tab(
    request: HttpRequest, build: Build, report: Report
) -> tuple[str, dict[str, Any], list[Table]]:
    (query, advice), typed = read_form(request, _PLAN, partial(_plan, build))
    dropped, ticked = read_form(request, ["drop_arch"], partial(_without_archs, report))
    ceiling, _ = tightest_ceiling(build)
    cells = [cell for binary in report.binaries for cell in binary.cells if cell.role == "gpu"]
    ownership, archs = Ownership(report), sum_archs(cells)
    own = sum_sizes((cell.arch, cell) for cell in cells if ownership.is_own(cell.component))
    ours = {arch: own[arch].download_bytes if arch in own else 0 for arch in archs}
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
    rank = RankingQuery.read(request)["rank"] or query["size"] or "download"
    remedies = sorted(advice.advice, key=lambda remedy: -getattr(remedy, f"{rank}_saving"))
    rows = [[getattr(remedy, field) for field in fields] for remedy in remedies]
    context = {
        "advice": advice,
        "rank": rank,
        "remedies": remedies,
        "archs": [(a, size, archs[a].download_bytes - size) for a, size in ours.items()],
        "colours": colours_in(report),
        "dropped": dropped,
        "outcome": dropped or advice,
        "typed": Typed(typed.values, typed.problems | ticked.problems),
        "ceiling": ceiling,
        "limits": LIMITS.values(),
        "keepable": in_order({each.arch for each in advice.coverage} & archs.keys()),
    }
    return "build_advice", context, [Table.for_csv("advice", fields, rows)]


def _plan(build: Build, given: QueryDict) -> tuple[dict[str, Any], Advice]:
    """The what-if is a question of its own, so its ticks change nothing here."""
    query = AdviceQuery.of(given)
    query["drop_arch"] = []
    return query, advice_on(build, query)


def _without_archs(report: Report, given: QueryDict) -> object:
    try:
        archs = [*filter(None, given.getlist("drop_arch"))]
        return advise(report, archs).what_if if archs else None
    except SizetrackError as error:
        raise ValidationError({"drop_arch": str(error)}) from None
