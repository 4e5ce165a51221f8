"""The front page: what needs attention, then every project's series."""

from collections import defaultdict

from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse

from frontend.pages.base import page, show
from frontend.pages.tables import Table
from frontend.queries.incidents import incidents
from frontend.queries.recent import Recent, recent_of
from ingest.alerts.resending import undelivered
from ingest.models import Build, Incident, Project, Series, Source
from sizetrack.model.grouping import grouped

_MOST_INCIDENTS = 6
_MOST_SERIES = 12
_FIELDS = (
    *("project", "series", "channel", "version", "download_bytes", "download_change"),
    *("installed_bytes", "headroom_bytes", "open_incidents", "state"),
)


@page()
def overview(request: HttpRequest) -> HttpResponse:
    ranked = recent_of(Series.objects.select_related("project", "latest"))
    by_project = defaultdict(list, grouped(ranked, lambda row: row.series.project_id))
    projects = sorted(
        Project.objects.order_by("name"),
        key=lambda project: min((row.urgency for row in by_project[project.pk]), default=(True,)),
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
        "unpolled": Source.objects.pollable().filter(polled_at=None).exists(),
        "failed_builds": Build.objects.filter(state=Build.State.FAILED).count(),
        "failed_deliveries": undelivered().count(),
        "queue": waiting.aggregate(builds=Count("pk"), bytes=Sum("published_bytes")),
        "running": waiting.exclude(lease="")[:4],
    }
    return show(request, "overview", context, [Table.for_csv("series", _FIELDS, map(_row, ranked))])


def _row(row: Recent) -> list[object]:
    series, newest, rooms = row.series, row.newest, row.standing.headroom
    is_measured = newest.build == series.latest_id
    return [
        *(series.project.name, series.label, series.channel, newest.version),
        *(newest.download_bytes, row.change if newest == row.sized else None),
        newest.installed_bytes,
        rooms[0].headroom_bytes if rooms and is_measured else None,
        *(len(row.standing.incidents), newest.state),
    ]
