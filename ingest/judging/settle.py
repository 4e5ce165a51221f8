"""After builds are stored: detect, explain and announce. Safe to call at any time."""

import logging
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from ingest.judging.announce import announce
from ingest.judging.causes import explain_hits, explain_leads
from ingest.judging.health import check_health
from ingest.judging.reconcile import reconcile
from ingest.models import Build, Project
from sizetrack.sources.variants import UNLABELLED

# How long a message waits for the rest of its night's builds.
_PATIENCE = timedelta(hours=1)

log = logging.getLogger(__name__)


def settle(project: Project, thorough: bool = True) -> None:
    """`thorough` adds what need not follow each build: the checks of time, and charts' causes."""
    rules = list(project.rules.filter(enabled=True).order_by("id"))
    if thorough:
        check_health(project, rules)
    for series_id in _ready_series(project):
        with project.locked():
            reconcile(series_id, rules)
    if not _is_worth_waiting(project):
        explain_leads(project)
        announce(project)
    if thorough:
        explain_hits(project)


def _ready_series(project: Project) -> list[int]:
    """A series with builds to come would show steps that are not there."""
    builds = Build.objects.filter(source__project=project, candidate=False)
    # An unlabelled build may turn out to belong to any variant.
    key = ("series__package", "series__python", "series__variant")
    pending = set(builds.due().exclude(state="measured").values_list(*key, "backfill").distinct())
    ready = []
    for series in project.series.filter(dirty=True).order_by("id"):
        # History is fetched newest first, so news need not wait for more of it than a baseline.
        news = series.builds.filter(judged=False, backfill=False, due_at=None)
        waits_for = [False] if len(series.recent) > 1 and news.exists() else [False, True]
        variants = (series.variant, UNLABELLED)
        if not pending & {
            (series.package, series.python, v, b) for v in variants for b in waits_for
        }:
            ready.append(series.pk)
    return ready


def _is_worth_waiting(project: Project) -> bool:
    """A message waits for the rest of its night, also for what another worker has just stored."""
    now = timezone.now()
    coming = Build.objects.filter(
        Q(due_at__lte=now) | Q(due_at=None),
        source__project=project,
        candidate=False,
        backfill=False,
        judged=False,
        seen_at__gt=now - _PATIENCE,
    )
    untold = project.incidents.filter(historic=False, announced_state="", state="open")
    return coming.exists() and not untold.filter(opened_at__lt=now - _PATIENCE).exists()


def settle_all() -> None:
    for project in Project.objects.order_by("id"):
        try:
            settle(project)
        except Exception:  # one project's trouble must not silence the others
            log.exception("The incidents of %s could not be updated.", project.name)


def rules_changed(project: Project) -> None:
    """History is judged again by the new rules; what they find there is not announced."""
    project.series.update(dirty=True)
