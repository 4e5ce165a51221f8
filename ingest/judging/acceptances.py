"""A person can let one build ship: a candidate, which has no incident, or one that is unjudged."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from ingest.models import Build
from sizetrack.errors import SizetrackError


def accept_build(build: Build, by: str, reason: str) -> None:
    unaccepted = Build.objects.filter(pk=build.pk, accepted_at=None)
    if not unaccepted.update(accepted_at=timezone.now(), accepted_by=by, accepted_reason=reason):
        raise SizetrackError(f"Build {build.pk} is accepted already.")


def acceptance_of(build: Build) -> str:
    """In words; empty if there is none. It covers the same bytes when they are published."""
    accepted = _accepted(
        Q(pk=build.pk) | _same_bytes(build.series.project_id, build.sha256)
    ).first()
    return f"Accepted by {accepted.accepted_by}: {accepted.accepted_reason}" if accepted else ""


def accepted_among(ids: Collection[int]) -> set[int]:
    twins = _accepted(_same_bytes(OuterRef("series__project"), OuterRef("sha256")))
    return set(Build.objects.filter(Exists(twins), pk__in=ids).values_list("pk", flat=True))


def how_to_accept(build: Build) -> str:
    command = f"sizetrack incident {build.series.project.name} --accept-build {build.pk}"
    return f"To let it ship as it is: `{command} --reason TEXT`."


def _accepted(condition: Q) -> QuerySet[Build]:
    return Build.objects.filter(condition, accepted_at__isnull=False).order_by("id")


def _same_bytes(project: int | OuterRef, sha256: str | OuterRef) -> Q:
    return Q(series__project=project, sha256=sha256) & ~Q(sha256="")
