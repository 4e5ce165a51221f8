"""After builds are stored: detect, explain and announce. Safe to call at any time."""

import logging
from datetime import timedelta

from django.db.models import Exists, OuterRef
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


def settle(project: Project, health: bool = True) -> None:
    """`health` adds the checks that only time can change, which need not follow every build."""
    rules = list(project.rules.filter(enabled=True).order_by("id"))
    if health:
        check_health(project, rules)
    pending = (
        Build.objects.due()
        .filter(source__project=project, candidate=False)
        .exclude(state="measured")
    )
    # A series with builds to come would show steps that are not there. An unlabelled build may
    # turn out to belong to any variant.
    alike = pending.filter(series__package=OuterRef("package"), series__python=OuterRef("python"))
    ready = project.series.filter(
        ~Exists(pending.filter(series=OuterRef("pk"))),
        ~Exists(alike.filter(series__variant=UNLABELLED)),
        dirty=True,
    )
    ids = list(ready.order_by("id").values_list("pk", flat=True))
    for series_id in ids:
        with project.locked():
            if ready.filter(pk=series_id).exists():
                reconcile(series_id, rules)
    if ids or health:
        explain_leads(project)
        coming = pending.filter(backfill=False, seen_at__gt=timezone.now() - _PATIENCE)
        if not coming.exists() and not ready.exists():
            announce(project)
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
