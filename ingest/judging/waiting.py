"""When it is too early to judge a series, or to send a message."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from ingest.intake.outlines import outline_before, queue
from ingest.models import Build, Project, Resolution
from sizetrack.naming.variants import UNLABELLED

# How long a message waits for the rest of its night's builds.
_PATIENCE = timedelta(hours=1)


def series_to_review(project: Project) -> list[int]:
    """A series with builds to come would show steps that are not there."""
    changed = list(project.series.filter(review_from__isnull=False).order_by("id"))
    if not changed:
        return []
    queued = Build.objects.due().filter(source__project=project, candidate=False)
    key = ("series__package", "series__python", "series__variant", "flavour", "backfill")
    pending = set(queued.exclude(state="measured").values_list(*key).distinct())
    ready = []
    for series in changed:
        # An unlabelled build may turn out to belong to any variant, and another Python's may be
        # the forerunner of a new series.
        is_new = not series.builds.filter(judged=True, candidate=False).exists()
        is_history = {
            backfill
            for package, python, variant, flavour, backfill in pending
            if package == series.package
            and (python == series.python or is_new)
            and variant in (series.variant, UNLABELLED, flavour)
        }
        # History is fetched newest first, so news need not wait for more of it than a baseline.
        news = series.builds.filter(judged=False, backfill=False, due_at=None)
        is_urgent = all(is_history) and len(series.recent) > 1 and news.exists()
        if (not is_history or is_urgent) and not any(map(_awaits_predecessor, news)):
            ready.append(series.pk)
    return ready


def _awaits_predecessor(build: Build) -> bool:
    """News is judged against a measured build, so an outline in that place is queued."""
    if outline_before(build) is None:
        return False
    with build.source.project.locked():
        outline = outline_before(build)
        return outline is not None and queue(outline).due_at is not None


def is_worth_waiting(project: Project) -> bool:
    """A message waits for the rest of its night, also for what another worker has just stored."""
    now = timezone.now()
    recent = Build.objects.filter(
        source__project=project, candidate=False, backfill=False, seen_at__gt=now - _PATIENCE
    )
    coming = recent.filter(Q(due_at__lte=now) | Q(due_at=None), judged=False)
    untried = Resolution.objects.filter(due_at__isnull=False, tried_at=None, build__in=recent)
    is_early = coming.exists() or untried.exists()
    return is_early and not project.incidents.filter(news_at__lt=now - _PATIENCE).exists()
