"""The steps that a build passes through, in order. Each can be repeated or interrupted.

list -> outline -> download -> measure -> store -> resolve
     -> judge -> explain -> announce -> deliver
"""

import logging
from collections.abc import Iterator

from django.db.models import Q

from ingest.alerts.delivery import note_default_slack
from ingest.intake import polling
from ingest.intake.outlines import queue_jumps
from ingest.judging import causes, health, plans, waiting
from ingest.judging.announce import announce
from ingest.judging.drift import check_drift
from ingest.judging.retiring import retire_stopped
from ingest.judging.reviewing import review_changed
from ingest.models import Incident, Project, Series
from ingest.models.builds import FROM_THE_START
from ingest.storage.footprints import request_daily
from ingest.storage.rearranging import rearrange
from ingest.work import footprints, leases, scratch
from ingest.work.measurer import Measurer
from ingest.work.outlines import read_outlines
from ingest.work.process import Watcher, process

_MOST_WORKERS = 64

log = logging.getLogger(__name__)


def poll(project: Project, force: bool = False) -> polling.Poll:
    """List its sources, and queue what is new."""
    found = polling.poll(project, force)
    health.check_sources(project)
    request_daily(project, force)
    read_outlines(project)
    with project.locked():
        polling.log_queued(project, queue_jumps(project), ", to explain the jumps of its past")
    return found


def work(project: Project | None = None, watch: Watcher = lambda *_: None) -> Iterator[bool]:
    """Measure, resolve and judge what is due, yielding after each job: False if a build failed."""
    leases.expire_dead_leases()
    scratch.sweep()
    with Measurer() as measurer:
        while lease := leases.claim(project):
            succeeded = process(lease, measurer, watch)
            footprints.resolve_next(footprints.due().filter(build=lease.build.pk))
            if not (lease.build.backfill and lease.build.series.builds.due().exists()):
                judge_and_announce(lease.build.source.project)
            yield succeeded
    while build := footprints.resolve_next(footprints.due(project)):
        if not footprints.due(build.source.project).exists():
            judge_and_announce(build.source.project)
        yield True


def work_due() -> int:
    """How many workers could be busy now, up to a point."""
    return leases.claimable()[:_MOST_WORKERS].count() or footprints.due()[:_MOST_WORKERS].count()


def judge(project: Project) -> None:
    """Apply its rules to the series that changed."""
    review_changed(project)
    check_drift(project)


def judge_and_announce(project: Project) -> None:
    """Messages are only queued here; `alerts.delivery` sends them."""
    judge(project)
    has_news = project.incidents.filter(news_at__isnull=False).exists()
    if has_news and not waiting.is_worth_waiting(project):
        causes.explain_news(project)
        plans.plan_news(project)
        announce(project)


def settle(project: Project) -> None:
    """All of judging, with what need not follow each build: time's checks and charts' causes."""
    note_default_slack(project)
    health.check_sources(project)
    health.check_silence(project)
    judge_and_announce(project)
    retire_stopped(project)
    judge_and_announce(project)  # without a retired series, an incident may have recovered
    causes.explain_the_rest(project)


def settle_all(only_if_due: bool = False) -> None:
    """`only_if_due` leaves out projects in which nothing waits, and so costs next to nothing."""
    projects = Project.objects.order_by("id")
    if only_if_due:
        projects = projects.filter(
            Q(pk__in=Series.objects.filter(review_from__isnull=False).values("project"))
            | Q(pk__in=Incident.objects.filter(news_at__isnull=False).values("project"))
            | Q(pk__in=causes.unexplained().values("series__project"))
        )
    for project in projects:
        try:
            settle(project)
        except Exception:  # one project's trouble must not silence the others
            log.exception("The incidents of %s could not be updated.", project.name)


def catch_up(project: Project) -> None:
    """After a deletion or a pause, so that no page shows an incident as it was before."""
    health.check_sources(project)
    judge(project)


def rules_changed(project: Project) -> None:
    """History is judged again by the new rules; what they find there is not announced."""
    project.series.update(review_from=FROM_THE_START)


def rearrange_all() -> None:
    """After an upgrade, which may read names differently."""
    for project in Project.objects.order_by("id"):
        with project.locked():
            rearrange(project)
        if project.series.filter(rearranged=True).exists():
            judge(project)
