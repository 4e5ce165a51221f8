"""Incidents with all that is shown beside them."""

from django.db.models import Prefetch, QuerySet

from ingest.models import Announcement, Hit, Incident
from sizetrack.text import natural_key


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
