"""The front page: what needs attention, then every project's series."""

from collections import defaultdict

from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse

from frontend.pages.base import page, show
from frontend.pages.tables import Table
from frontend.queries.incidents import incidents
from frontend.queries.series import Standing, measured_series, standings
from ingest.intake.polling import pollable
from ingest.models import Build, Delivery, Incident, Project, Source
from sizetrack.render.blocks import Column
from sizetrack.text import natural_key

_MOST_INCIDENTS = 6
_MOST_SERIES = 12


@page()
def overview(request: HttpRequest) -> HttpResponse:
    ranked = sorted(standings(measured_series()), key=_urgency)
    by_project = defaultdict(list)
    for standing in ranked:
        by_project[standing.series.project_id].append(standing)
    projects = sorted(
        Project.objects.order_by("name"),
        key=lambda project: min(
            (_urgency(s)[:2] for s in by_project[project.pk]), default=(True, True)
        ),
    )
    news = incidents().filter(pk__in=Incident.objects.open_work())
    waiting = Build.objects.due()
    context = {
        "projects": [
            (p, by_project[p.pk][:_MOST_SERIES], by_project[p.pk][_MOST_SERIES:]) for p in projects
        ],
        "incidents": news[:_MOST_INCIDENTS],
        "open_incidents": news.count(),
        "sources": Source.objects.filter(enabled=True)
        .exclude(error="", warning="")
        .select_related("project")[:3],
        "unpolled": pollable().filter(polled_at=None).exists(),
        "failed_builds": Build.objects.filter(state=Build.State.FAILED).count(),
        "failed_deliveries": Delivery.objects.filter(state__in=["failed", "pending"])
        .exclude(error="")
        .count(),
        "queue": waiting.aggregate(builds=Count("pk"), bytes=Sum("published_bytes")),
        "running": waiting.exclude(lease="")[:4],
    }
    return show(request, "overview", context, [_table(ranked)])


def _urgency(standing: Standing) -> tuple[bool, bool, object]:
    return not standing.over_ceiling, not standing.incidents, natural_key(standing.series.label)


def _table(rows: list[Standing]) -> Table:
    titles = (
        "project",
        "series",
        "channel",
        "version",
        "download_bytes",
        "download_change",
        "installed_bytes",
        "headroom_bytes",
        "open_incidents",
    )
    return Table(
        "series",
        "Series",
        [Column(title) for title in titles],
        [
            [
                *(s.series.project.name, s.series.label, s.series.channel, latest.version),
                *(latest.download_bytes, s.change("download"), latest.installed_bytes),
                *(s.headroom[0].headroom_bytes if s.headroom else None, len(s.incidents)),
            ]
            for s in rows
            if (latest := s.series.latest)
        ],
    )
