"""List a project's sources, and queue what is new."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from ingest.intake import selection
from ingest.intake.listing import Listed, SourceFiles, find_files
from ingest.intake.overwrites import find_overwritten
from ingest.intake.queueing import queue_new
from ingest.models import Build, Project, Source
from sizetrack.sources.variants import UNLABELLED

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Poll:
    queued: list[Build]
    errors: list[str]


def pollable() -> QuerySet[Source]:
    return Source.objects.filter(enabled=True).exclude(kind=Source.Kind.PUSH)


def due_projects() -> list[Project]:
    due = pollable().filter(due_at__lte=timezone.now())
    return list(Project.objects.filter(pk__in=due.values("project")).order_by("id"))


def request_poll(project: Project) -> None:
    project.sources.update(due_at=timezone.now())


def poll(project: Project, force: bool = False) -> Poll:
    """All sources are listed before anything is queued, so that one night gives one message."""
    now = timezone.now()
    sources = [
        s for s in pollable().filter(project=project).order_by("id") if _claim(s, now) or force
    ]
    variants = set(project.series.values_list("variant", flat=True)) - {UNLABELLED}
    listed = []
    for source in sources:
        found = find_files(source, variants)
        variants |= {file.name.variant for file in found.files} - {UNLABELLED}
        listed.append((source, found, find_overwritten(source, found.files)))
    queued = []
    with project.locked():
        for source, found, overwritten in listed:
            if fresh := Source.objects.filter(pk=source.pk).first():  # it may have been deleted
                queued += queue_new(fresh, found.files, overwritten, now)
                _record(fresh, found, now)
    errors = [found.error for _, found, _ in listed if found.error]
    for error in errors:
        log.warning("%s: %s", project.name, error)
    if queued:
        sizes = [build.published_bytes for build in queued]
        log.info("%s: will download %s.", project.name, selection.describe(sizes))
    return Poll(queued, errors)


def preview(sources: list[Source]) -> tuple[list[Listed], list[str]]:
    """What a first poll of unsaved sources would download, and what went wrong."""
    variants: set[str] = set()
    files, errors = [], []
    for source in sources:
        found = find_files(source, variants)
        variants |= {file.name.variant for file in found.files} - {UNLABELLED}
        files += [
            choice.file for choice in selection.choose(source, found.files, {}, timezone.now())
        ]
        if found.error:
            errors.append(found.error)
    return files, errors


def _claim(source: Source, now: datetime) -> bool:
    """A poller that dies leaves the source due again when its lease ends."""
    later = now + timedelta(seconds=settings.LEASE_SECONDS)
    return bool(Source.objects.filter(pk=source.pk, due_at__lte=now).update(due_at=later))


def _record(source: Source, found: SourceFiles, now: datetime) -> None:
    pause = settings.POLL_SECONDS
    if found.failed:
        pause = min(pause, 2 * settings.RETRY_SECONDS)
    Source.objects.filter(pk=source.pk).update(
        due_at=timezone.now() + timedelta(seconds=pause),
        polled_at=now,
        listed_at=now if found.files or not found.failed else source.listed_at,
        error=found.error,
        failures=source.failures + 1 if found.failed else 0,
        matched=len(found.files),
    )
