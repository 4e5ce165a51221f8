"""All background work, as one table. Celery, the server's threads and `sync` each run its rows."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from ingest import pipeline
from ingest.alerts.delivery import DELIVERIES, deliver_due
from ingest.intake.polling import POLLS
from ingest.models import Project
from ingest.queues import Queue
from ingest.storage import retention
from ingest.work.builds import BUILDS, Watcher
from ingest.work.footprints import FOOTPRINTS
from ingest.work.outlines import OUTLINES

# Works on one project, or on all. It yields after each piece of work: False if that went wrong.
Run = Callable[[Project | None, Watcher], Iterator[bool]]

_MOST_WORKERS = 64

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """It is due when its queues have work, or `projects` finds one, or `every` so many seconds."""

    name: str
    run: Run
    queues: Sequence[Queue[Any]] = ()
    projects: Callable[[], QuerySet[Project]] | None = None
    every: float = 0
    celery_queue: str = "celery"
    patience: float = 0  # `sync` waits for another try that is due within so many seconds

    def workers_wanted(self, project: Project | None = None) -> int:
        """How many could be busy with it now, up to a point."""
        for queue in self.queues:
            queue.expire_dead_leases()
        if self.projects and project is None:
            return self.projects()[:_MOST_WORKERS].count()
        return max((q.claimable(project)[:_MOST_WORKERS].count() for q in self.queues), default=0)


def _in_each(projects: Callable[[], QuerySet[Project]], step: Callable[[Project], object]) -> Run:
    def run(project: Project | None, _: Watcher) -> Iterator[bool]:
        if project:
            yield step(project) is not False
            return
        for each in projects().order_by("id"):
            try:
                yield step(each) is not False
            except Exception:  # one project's trouble must not silence the others
                log.exception("Background work on %s failed, and will be tried again.", each.name)

    return run


def _waiting_in(queue: Queue[Any]) -> Callable[[], QuerySet[Project]]:
    return lambda: Project.objects.filter(pk__in=queue.claimable().values(queue.project))


def _by_project(name: str, queue: Queue[Any], step: Callable[[Project], object], **how: Any) -> Job:
    return Job(name, _in_each(_waiting_in(queue), step), [queue], _waiting_in(queue), **how)


def _thin(*_: object) -> Iterator[bool]:
    retention.thin()
    yield True


POLL = _by_project("poll", POLLS, lambda project: not pipeline.poll(project).errors)
OUTLINE = _by_project("outline", OUTLINES, pipeline.outline)
MEASURE = Job("measure", pipeline.work, [BUILDS, FOOTPRINTS], celery_queue="measure")
JUDGE = Job("judge", _in_each(pipeline.unsettled, pipeline.settle), projects=pipeline.unsettled)
# Silence needs no build to begin, so now and then every project is looked at.
WATCH = Job(
    "watch", _in_each(Project.objects.all, pipeline.settle), every=4 * settings.TICK_SECONDS
)
DELIVER = _by_project("deliver", DELIVERIES, deliver_due, patience=30)
THIN = Job("thin", _thin, every=3600)

# In the order in which a build meets them.
JOBS = {job.name: job for job in (POLL, OUTLINE, MEASURE, JUDGE, WATCH, DELIVER, THIN)}
