"""List a project's sources, and queue what is new."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from ingest import selection
from ingest.models import Build, Project, SeenFile, Series, Source
from ingest.naming.variants import UNLABELLED
from ingest.selection import Choice
from ingest.sources import Found, Listed, find_files
from ingest.sources.pages import client_for
from ingest.storage.placing import place
from sizetrack.errors import FetchError
from sizetrack.net.download import Remote, probe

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
        listed.append((source, found, _overwritten(source, found.files)))
    queued = []
    with project.locked():
        for source, found, overwritten in listed:
            if fresh := Source.objects.filter(pk=source.pk).first():  # it may have been deleted
                queued += _record(fresh, found, overwritten, now)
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
        errors += [found.error] * bool(found.error)
    return files, errors


def _claim(source: Source, now: datetime) -> bool:
    """A poller that dies leaves the source due again when its lease ends."""
    later = now + timedelta(seconds=settings.LEASE_SECONDS)
    return bool(Source.objects.filter(pk=source.pk, due_at__lte=now).update(due_at=later))


def _overwritten(source: Source, files: list[Listed]) -> dict[str, Remote | None]:
    """The taken files that have new bytes under their old name, with what their server says."""
    seen = {each.path: each for each in source.seen.filter(taken=True)}
    changed: dict[str, Remote | None] = {}
    for file in files:
        entry, known = file.entry, seen.get(file.entry.path)
        if known is None or entry.yanked:
            continue
        restamped = known.stamp != entry.stamp
        if entry.hashes or source.kind == Source.Kind.FOLDER or not known.remote:
            if restamped and not source.builds.filter(path=entry.path, sha256=entry.stamp).exists():
                changed[entry.path] = None
        elif restamped or (file.name.channel == "nightly" and not file.name.built):
            try:
                with client_for(source) as client:
                    remote = probe(client, entry.url, Remote(**known.remote))
            except FetchError as error:
                log.warning("%s", error)
                remote = None
            if remote is None and restamped:
                changed[entry.path] = None
            elif remote and (
                remote != Remote(**known.remote)
                or (restamped and not (remote.etag or remote.modified))
            ):
                changed[entry.path] = remote
    return changed


def _record(
    source: Source, found: Found, overwritten: dict[str, Remote | None], now: datetime
) -> list[Build]:
    seen = {each.path: each for each in source.seen.all()}
    choices = selection.choose(source, found.files, seen, now)
    taken = {choice.file.entry.path for choice in choices}
    elsewhere = _taken_by_siblings(source) if choices else set()
    choices = [choice for choice in choices if choice.file.entry.path not in elsewhere]

    new_rows = []
    for file in found.files:
        entry, known = file.entry, seen.get(file.entry.path)
        if known is None:
            if not entry.yanked:
                new_rows.append(
                    SeenFile(
                        source=source, path=entry.path, stamp=entry.stamp, taken=entry.path in taken
                    )
                )
            continue
        remote = overwritten.get(entry.path)
        state = (
            entry.stamp,
            known.taken or entry.path in taken,
            vars(remote) if remote else known.remote,
        )
        if state != (known.stamp, known.taken, known.remote):  # not if another poller was first
            known.stamp, known.taken, known.remote = state
            known.save()
            if entry.path in overwritten:
                source.builds.filter(path=entry.path, sha256="").exclude(state="running").delete()
                choices.append(Choice(file, backfill=False))
    SeenFile.objects.bulk_create(new_rows, batch_size=500)
    _follow_listing(source, found.files)

    retry = min(settings.POLL_SECONDS, 2 * settings.RETRY_SECONDS)
    Source.objects.filter(pk=source.pk).update(
        due_at=timezone.now() + timedelta(seconds=retry if found.failed else settings.POLL_SECONDS),
        polled_at=now,
        listed_at=now if found.files or not found.failed else source.listed_at,
        error=found.error,
        failures=source.failures + 1 if found.failed else 0,
        matched=len(found.files),
    )
    return _queue(source, choices, now)


def _taken_by_siblings(source: Source) -> set[str]:
    """Two sources of a project may match the same file at the same place; it is one build."""
    siblings = Source.objects.filter(project=source.project_id, location=source.location).exclude(
        pk=source.pk
    )
    return set(
        SeenFile.objects.filter(source__in=siblings, taken=True).values_list("path", flat=True)
    )


def _follow_listing(source: Source, files: list[Listed]) -> None:
    """Links move to other hosts, and files are yanked and restored."""
    entries = {file.entry.path: file.entry for file in files}
    yanked = [path for path, entry in entries.items() if entry.yanked]
    builds = source.builds.all()
    for at in range(0, len(yanked), 500):
        builds.filter(path__in=yanked[at : at + 500], yanked=False).update(yanked=True)
    for pk, path in builds.filter(yanked=True).values_list("pk", "path"):
        if path in entries and not entries[path].yanked:
            builds.filter(pk=pk).update(yanked=False)
    for pk, path, url in builds.filter(state__in=["queued", "failed"]).values_list(
        "pk", "path", "url"
    ):
        if path in entries and entries[path].url != url:
            builds.filter(pk=pk).update(url=entries[path].url)


def _queue(source: Source, choices: list[Choice], now: datetime) -> list[Build]:
    @cache
    def series(**key: str) -> Series:
        return Series.objects.get_or_create(None, project_id=source.project_id, **key)[0]

    builds = []
    for choice in choices:
        entry, name = choice.file.entry, choice.file.name
        build = Build(
            source=source,
            series=series(**name.series_key),
            path=entry.path,
            filename=entry.filename,
            url=entry.url,
            published_hashes=dict(entry.hashes),
            published_bytes=entry.size,
            uploaded_at=entry.uploaded,
            seen_at=now,
            backfill=choice.backfill,
            due_at=now,
        )
        place(build, name)
        builds.append(build)
    return Build.objects.bulk_create(builds, batch_size=200)
