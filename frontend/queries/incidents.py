"""Incidents with all that is shown beside them."""

from django.db.models import Prefetch, QuerySet

from ingest.models import Hit, Incident


def incidents() -> QuerySet[Incident]:
    hits = Hit.objects.select_related("series").order_by("series")
    return (
        Incident.objects.select_related(
            "project", "rule", "lead__series", "lead__good", "lead__bad"
        )
        .prefetch_related(Prefetch("hits", hits))
        .order_by("-day", "-id")
    )
