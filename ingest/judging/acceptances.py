"""A person can let one build ship: a candidate, which has no incident, or one that is unjudged."""

from django.db.models import Q
from django.utils import timezone

from ingest.models import Build
from sizetrack.errors import SizetrackError
from sizetrack.text import join_words
from sizetrack.watch.gate.ruling import Ruling


def accept_build(build: Build, by: str, reason: str) -> None:
    unaccepted = Build.objects.filter(pk=build.pk, accepted_at=None)
    if not unaccepted.update(accepted_at=timezone.now(), accepted_by=by, accepted_reason=reason):
        raise SizetrackError(f"Build {build.pk} is accepted already.")


def acceptance_of(build: Build) -> str:
    """In words; empty if there is none. It covers the same bytes when they are published."""
    twins = Q(series__project=build.series.project_id, sha256=build.sha256) & ~Q(sha256="")
    found = Build.objects.filter(Q(pk=build.pk) | twins, accepted_at__isnull=False)
    accepted = found.order_by("id").first()
    return f"Accepted by {accepted.accepted_by}: {accepted.accepted_reason}" if accepted else ""


def how_to_accept(build: Build, ruling: Ruling | None = None) -> str:
    command = f"sizetrack incident {build.series.project.name}"
    alone = f"To let only this build ship: `{command} --accept-build {build.pk} --reason TEXT`."
    troubles = ruling.troubles if ruling else []
    incidents = sorted({each.incident for each, blocks in troubles if blocks and each.incident})
    commands = join_words([f"`{command} --accept {pk} --reason TEXT`" for pk in incidents])
    return f"If the change is meant: {commands}. {alone}" if incidents else alone
