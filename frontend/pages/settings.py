"""Settings, for signed-in staff. Their forms write through the API."""

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse

from frontend.pages.base import page, show
from frontend.queries.finding import find_project
from frontend.queries.recent import recent_of
from ingest.alerts.destinations import destinations_of, leaves_gaps
from ingest.intake.listing.presets import PRESETS
from ingest.models import Project, Rule, Token
from ingest.models.destinations import TOPICS
from ingest.storage import retention
from ingest.storage.deleting import lost_with
from sizetrack.model.limits import LIMITS
from sizetrack.watch.rules import RULE_KINDS


@login_required
@page()
def general(request: HttpRequest) -> HttpResponse:
    _require_staff(request)
    context = {
        "projects": Project.objects.order_by("name"),
        "presets": PRESETS,
        "tokens": Token.objects.filter(revoked_at=None).select_related("project").order_by("id"),
        "policy": retention.policy(),
    }
    return show(request, "settings", context)


@login_required
@page()
def project_settings(request: HttpRequest, name: str) -> HttpResponse:
    _require_staff(request)
    project = find_project(name)
    context = {
        "project": project,
        "sources": [(source, lost_with(source)) for source in project.sources.order_by("id")],
        "lost": lost_with(project),
        "rules": [(rule, RULE_KINDS[rule.kind].settings) for rule in project.rules.order_by("id")],
        "blank_rules": [(Rule(kind=k.name, **k.settings), k.settings) for k in RULE_KINDS.values()],
        "all_series": sorted(
            recent_of(project.series.select_related("latest")), key=lambda r: r.series.pk
        ),
        "is_listing": any(source.is_being_listed for source in project.sources.all()),
        "limits": LIMITS.values(),
        "destinations": [*destinations_of(project), *project.destinations.filter(url="")],
        "has_gaps": leaves_gaps(destinations_of(project)),
        "topics": TOPICS,
    }
    return show(request, "project_settings", context)


def _require_staff(request: HttpRequest) -> None:
    if not request.user.is_staff:
        raise PermissionDenied("Settings are for staff.")
