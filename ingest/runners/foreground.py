"""`sizetrack sync` and `ready`: what the workers do, once, for someone who is waiting."""

import time
from datetime import timedelta
from typing import Any

from django.utils import timezone

from ingest import pipeline
from ingest.alerts.delivery import deliver_due, next_in_line
from ingest.alerts.resending import resend_all
from ingest.judging.readiness import Readiness, readiness
from ingest.models import Build, Delivery, Project
from ingest.storage import retention
from ingest.storage.footprints import request_footprints
from ingest.work import footprints, leases
from ingest.work.process import Watcher

_WAIT_SECONDS = 0.2
_ALERT_PATIENCE = timedelta(seconds=30)


def sync(project: Project, watch: Watcher = lambda *_: None, retry: bool = False) -> bool:
    """Whether every source answered, every build was measured, and no message was refused."""
    refused = project.deliveries.filter(state=Delivery.State.FAILED)
    if retry:
        resend_all(refused)
    refused_before = refused.count()
    builds = Build.objects.filter(source__project=project)
    failed = builds.filter(state=Build.State.FAILED)
    fine = not pipeline.poll(project, force=True).errors
    if retry:
        leases.requeue(failed)
        request_footprints(builds)
    failed.filter(due_at__isnull=False).update(due_at=timezone.now())
    fine &= _work(project, watch)
    pipeline.settle(project)
    _deliver(project)
    retention.thin()
    return fine and refused.count() <= refused_before


def ready(project: Project, *asked: Any, watch: Watcher) -> Readiness:
    """Measures what the gate finds that it needs, and then asks it again."""
    answer = readiness(project, *asked)
    while not answer.passed and answer.measuring and _has_work(project):
        _work(project, watch)
        answer = readiness(project, *asked)
    return answer


def _has_work(project: Project) -> bool:
    return (
        Build.objects.filter(source__project=project).due().exists()
        or footprints.due(project).exists()
    )


def _work(project: Project, watch: Watcher) -> bool:
    fine = True
    while _has_work(project):
        fine &= all(list(pipeline.work(project, watch)))
        if _has_work(project):  # another process has them
            time.sleep(_WAIT_SECONDS)
    return fine


def _deliver(project: Project) -> None:
    """Short pauses are waited out. What is left goes with the next sync, or with a server."""
    deadline = timezone.now() + _ALERT_PATIENCE
    deliver_due()
    while next_in_line().filter(project=project, due_at__lte=deadline).exists():
        time.sleep(_WAIT_SECONDS)
        deliver_due()
