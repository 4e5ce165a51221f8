"""Incidents with all that is shown beside them."""

from collections import defaultdict

from django.db.models import F, Prefetch, QuerySet

from ingest.models import Announcement, Hit, Incident, Series
from sizetrack.text import natural_key

CHANGE = F("lead__after") - F("lead__before")


def incidents() -> QuerySet[Incident]:
    hits = Hit.objects.select_related("series").order_by("series", "until")
    messages = Announcement.objects.select_related("delivery").order_by("delivery")
    return (
        Incident.objects.select_related(
            "project", "rule", "lead__series", "lead__good", "lead__bad"
        )
        .prefetch_related(Prefetch("hits", hits), Prefetch("announcements", messages))
        .order_by("-day", "-id")
    )


def variants_hit(incident: Incident) -> list[str]:
    return sorted({hit.series.variant for hit in incident.hits.all()}, key=natural_key)


def spreadsheet(found: QuerySet[Incident]) -> tuple[list[str], list[list[object]]]:
    """Headers and rows."""
    fields = [
        *("id", "project__name", "day", "kind", "state", "title", "summary"),
        *("accepted_by", "accepted_reason", "reason", "historic"),
    ]
    hit = defaultdict(list)
    pairs = Hit.objects.filter(incident__in=found.order_by().values("id")).order_by("series")
    labels = {
        series.pk: series.label for series in Series.objects.filter(pk__in=pairs.values("series"))
    }
    for incident, series in pairs.values_list("incident", "series").distinct():
        hit[incident].append(labels[series])
    rows = (
        found.prefetch_related(None)
        .annotate(moved=CHANGE)
        .values_list(*fields, "moved", "owner", "ticket")
    )
    headers = [*fields, "change_bytes", "series", "owner", "ticket"]
    return headers, [[*row[:-2], "; ".join(hit[row[0]]), *row[-2:]] for row in rows]
