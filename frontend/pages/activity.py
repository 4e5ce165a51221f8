"""What the workers are doing, and what has failed."""

from django.http import HttpRequest, HttpResponse

from frontend.pages.base import page, show
from frontend.pages.tables import Table
from ingest.alerts.resending import is_stale, undelivered
from ingest.models import Build, Source

_MOST_ROWS = 20


@page()
def activity(request: HttpRequest) -> HttpResponse:
    builds = Build.objects.select_related("series__project")
    queued = builds.due().filter(lease="").order_by("backfill", "id")
    failed = builds.filter(state=Build.State.FAILED).order_by("-id")
    deliveries = undelivered().select_related("project").order_by("-id")[:_MOST_ROWS]
    context = {
        "running": builds.due().exclude(lease="").order_by("id")[:_MOST_ROWS],
        "queued": queued[:_MOST_ROWS],
        "queued_count": queued.count(),
        "failed": failed[:_MOST_ROWS],
        "failed_count": failed.count(),
        "measured": builds.filter(state=Build.State.MEASURED).order_by("-measured_at")[:8],
        "sources": Source.objects.listed()
        .select_related("project")
        .order_by("project__name", "id"),
        "deliveries": [(delivery, is_stale(delivery)) for delivery in deliveries],
    }
    fields = ("id", "series__project__name", "filename", "state", "attempts", "error")
    unfinished = (
        Build.objects.exclude(state=Build.State.MEASURED).order_by("id").values_list(*fields)
    )
    table = Table.for_csv("unfinished", fields, unfinished)
    return show(request, "activity", context, [table])
