"""`sizetrack sync` and `ready`: what the workers do, once, for someone who is waiting."""

import time
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from ingest.alerts.resending import resend_all
from ingest.intake.polling import request_poll
from ingest.judging.readiness import readiness
from ingest.models import Build, Project
from ingest.runners.jobs import JOBS, JUDGE, MEASURE, Job
from ingest.storage.footprints import request_daily, request_footprints
from ingest.work.builds import BUILDS, Watcher, requeue
from ingest.work.outlines import OUTLINES
from sizetrack.model.verdicts import Readiness

_WAIT_SECONDS = 0.2


def sync(project: Project, watch: Watcher = lambda *_: None, retry: bool = False) -> bool:
    """Whether every source answered, every build was measured, and no message was refused."""
    if retry:
        builds = Build.objects.filter(source__project=project)
        resend_all(project.deliveries.all())
        requeue(builds.filter(state=Build.State.FAILED))
        request_footprints(builds)
    request_poll(project)
    request_daily(project, force=True)
    for queue in (OUTLINES, BUILDS):
        queue.hurry(project)
    outcomes = [_finish(job, project, watch) for job in JOBS.values() if job is not JUDGE]
    return all(outcomes)


def ready(project: Project, *asked: Any, watch: Watcher) -> Readiness:
    """Measures what the gate finds that it needs, and then asks it again."""
    answer = readiness(project, *asked)
    while not answer.passed and answer.measuring and _has_work(MEASURE, project, timezone.now()):
        _finish(MEASURE, project, watch)
        answer = readiness(project, *asked)
    return answer


def _finish(job: Job, project: Project, watch: Watcher) -> bool:
    """What another process has in hand is waited for. What is left goes with the next sync."""
    horizon, fine = timezone.now() + timedelta(seconds=job.patience), True
    while True:
        if not job.queues or job.workers_wanted(project):
            fine &= all(list(job.run(project, watch)))
        if not _has_work(job, project, horizon):
            return fine
        time.sleep(_WAIT_SECONDS)


def _has_work(job: Job, project: Project, horizon: datetime) -> bool:
    return any(queue.of(project).filter(due_at__lte=horizon).exists() for queue in job.queues)
