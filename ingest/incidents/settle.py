"""After builds are stored: detect, explain and announce. Safe to call at any time."""

import logging
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from ingest.incidents.announce import announce
from ingest.incidents.causes import explain_hits, explain_leads
from ingest.incidents.health import check_health
from ingest.incidents.reconcile import reconcile
from ingest.models import Build, Project
from ingest.naming.variants import UNLABELLED

# How long a message waits for the rest of its night's builds.
_PATIENCE = timedelta(hours=1)

log = logging.getLogger(__name__)


def settle(project: Project, thorough: bool = True) -> None:
    """`thorough` adds what need not follow every build: the checks of time, and the charts' causes."""
    rules = list(project.rules.filter(enabled=True).order_by("id"))
    if thorough:
        check_health(project, rules)
    pending = (
        Build.objects.due()
        .filter(source__project=project, candidate=False)
        .exclude(state="measured")
    )
    # A series with builds to come would show steps that are not there. An unlabelled build may
    # turn out to belong to any variant.
    busy = set(pending.values_list("series", flat=True).distinct())
    unlabelled = set(
        project.series.filter(pk__in=busy, variant=UNLABELLED).values_list("package", "python")
    )
    ready = project.series.filter(dirty=True).exclude(pk__in=busy).order_by("id")
    for series_id, *key in ready.values_list("pk", "package", "python"):
        if tuple(key) not in unlabelled:
            with project.locked():
                reconcile(series_id, rules)
    # A message waits for the rest of its night, also for what another worker has just stored.
    coming = Build.objects.filter(
        Q(due_at__lte=timezone.now()) | Q(due_at=None),
        source__project=project,
        candidate=False,
        backfill=False,
        judged=False,
        seen_at__gt=timezone.now() - _PATIENCE,
    )
    if not coming.exists():
        explain_leads(project)
        announce(project)
    if thorough:
        explain_hits(project)


def settle_all() -> None:
    for project in Project.objects.order_by("id"):
        try:
            settle(project)
        except Exception:  # one project's trouble must not silence the others
            log.exception("The incidents of %s could not be updated.", project.name)


def rules_changed(project: Project) -> None:
    """History is judged again by the new rules; what they find there is not announced."""
    project.series.update(dirty=True)
