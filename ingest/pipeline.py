"""The steps that a build passes through, in order. Each can be repeated or interrupted.

list -> outline -> download -> measure -> store -> resolve
     -> judge -> explain -> announce -> deliver
"""

from collections.abc import Iterator
from contextlib import closing

from django.db.models import Q, QuerySet

from ingest.alerts.destinations import note_default_slack
from ingest.intake import polling
from ingest.intake.outlines import queue_jumps
from ingest.judging import causes, health, plans, waiting
from ingest.judging.announce import announce
from ingest.judging.digest import send_digest_if_due
from ingest.judging.drift import check_drift
from ingest.judging.retiring import retire_stopped
from ingest.judging.reviewing import review_changed
from ingest.models import Incident, Project, Series
from ingest.models.builds import FROM_THE_START
from ingest.storage.footprints import request_daily
from ingest.storage.rearranging import rearrange
from ingest.work import scratch
from ingest.work.builds import BUILDS, Watcher, process
from ingest.work.footprints import FOOTPRINTS, resolve
from ingest.work.measurer import Measurer
from ingest.work.outlines import read_outlines


def poll(project: Project) -> polling.Poll:
    """List its sources that are due, and queue what is new."""
    found = polling.poll(project)
    health.check_sources(project)
    request_daily(project)
    outline(project)
    return found


def outline(project: Project) -> None:
    """Read the outlines that are due, and queue the builds on both sides of their jumps."""
    read_outlines(project)
    with project.locked():
        polling.log_queued(project, queue_jumps(project), ", to explain the jumps of its past")


def work(project: Project | None = None, watch: Watcher = lambda *_: None) -> Iterator[bool]:
    """Measure, resolve and judge what is due, yielding after each: False if a build failed."""
    scratch.sweep()
    with closing(Measurer()) as measurer:
        while claims := BUILDS.claim(project):
            build = claims[0].row
            succeeded = process(claims[0], measurer, watch)
            for claim in FOOTPRINTS.claim(build=build.pk or 0):
                resolve(claim)
            if not (build.backfill and build.series.builds.due().exists()):
                judge_and_announce(build.source.project)
            yield succeeded
    while others := FOOTPRINTS.claim(project):
        resolve(others[0])
        if not FOOTPRINTS.claimable(owner := others[0].row.build.source.project).exists():
            judge_and_announce(owner)
        yield True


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
    send_digest_if_due(project)


def unsettled() -> QuerySet[Project]:
    """Those in which something waits to be judged, explained or told."""
    return Project.objects.filter(
        Q(pk__in=Series.objects.filter(review_from__isnull=False).values("project"))
        | Q(pk__in=Incident.objects.filter(news_at__isnull=False).values("project"))
        | Q(pk__in=causes.unexplained().values("series__project"))
    )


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
