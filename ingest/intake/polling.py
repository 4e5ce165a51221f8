"""List a project's sources, and queue what is new."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from django.conf import settings
from django.utils import timezone

from ingest.intake import outlines, selection
from ingest.intake.frontier import Frontier
from ingest.intake.listing import Listed, SourceFiles, find_files
from ingest.intake.overwrites import find_overwritten
from ingest.intake.queueing import Queued, queue_new
from ingest.intake.relocating import follow_moves
from ingest.models import Build, Project, Source
from ingest.queues import Claim, Queue
from ingest.storage.naming import FileKey, arranged_names
from ingest.storage.rearranging import move_builds
from sizetrack.naming.filenames import Name
from sizetrack.naming.published import Published
from sizetrack.naming.variants import UNLABELLED

_MOST_SOURCES = 500  # in one poll

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Poll:
    queued: list[Build]
    errors: list[str]


def _pauses() -> tuple[float, float]:
    pause = min(settings.POLL_SECONDS, 2 * settings.RETRY_SECONDS)
    return pause, pause


POLLS = Queue(
    lambda: Source.objects.pollable().order_by("id"), "project", most_attempts=None, pauses=_pauses
)


def request_poll(project: Project) -> None:
    project.sources.update(due_at=timezone.now())


def poll(project: Project) -> Poll:
    """All sources are listed before anything is queued, so that one night gives one message."""
    now = timezone.now()
    claims = {claim.row: claim for claim in POLLS.claim(project, most=_MOST_SOURCES)}
    sources = list(claims)
    series = project.series.filter(retired_at=None)
    listed = []
    for source, found in list_sources(sources, set(series.values_list("variant", flat=True)), now):
        follow_moves(source, found)
        overwritten, trouble = find_overwritten(source, found.files)
        if trouble and not found.error:
            found = replace(found, error=trouble, failed=True)
        listed.append((source, found, overwritten))
    names = {}
    if any(overwritten or not found.is_unchanged for _, found, overwritten in listed):
        polled = project.sources.listed()
        names = arranged_names(polled, published([each[:2] for each in listed], now))
    queued = []
    with project.locked():
        if names:
            move_builds(project, names)
        frontier = Frontier(project)
        for source, found, overwritten in listed:
            if fresh := Source.objects.filter(pk=source.pk).first():  # it may have been deleted
                found = with_names(source, found, names)
                lines = selection.lines_of(found.files, now)
                new = queue_new(fresh, found, lines, overwritten, frontier, now)
                queued += new.builds
                outlines.follow_listing(fresh, found.files)
                _record(claims[source], fresh, found, new, selection.doubt_about_order(lines), now)
        if names:
            outlines.link_builds(project)
    errors = [found.error for _, found, _ in listed if found.error]
    for error in errors:
        log.warning("%s: %s", project.name, error)
    log_queued(project, queued)
    return Poll(queued, errors)


def log_queued(project: Project, builds: list[Build], why: str = "") -> None:
    if builds:
        sizes = selection.describe([build.published_bytes for build in builds])
        log.info("%s: will download %s%s.", project.name, sizes, why)


def list_sources(
    sources: list[Source], variants: set[str], now: datetime
) -> Iterator[tuple[Source, SourceFiles]]:
    """Later sources may have a page for each variant that earlier ones list."""
    for source in sources:
        found = find_files(source, variants - {UNLABELLED})
        if source is not sources[-1] and not found.is_unchanged:
            lines = selection.current_lines(source, selection.lines_of(found.files, now))
            variants = variants | {line[0][1].name.variant for line in lines}
        yield source, found


def published(listed: list[tuple[Source, SourceFiles]], now: datetime) -> dict[FileKey, Published]:
    files = {}
    for source, found in listed:
        for file in found.files:
            entry = file.entry
            arrived = entry.uploaded or now
            sha256 = entry.hashes.get("sha256", "")
            files[source.pk, entry.path] = Published(file.name, source.pk, sha256, arrived)
    return files


def with_names(source: Source, found: SourceFiles, names: Mapping[FileKey, Name]) -> SourceFiles:
    files = [Listed(f.entry, names.get((source.pk, f.entry.path), f.name)) for f in found.files]
    return replace(found, files=files)


def _record(
    claim: Claim[Source],
    source: Source,
    found: SourceFiles,
    queued: Queued,
    doubt: str,
    now: datetime,
) -> None:
    if found.failed:
        claim.fail(found.error, retry=True)
    else:
        claim.finish(again_in=settings.POLL_SECONDS)
    Source.objects.filter(pk=source.pk).update(
        polled_at=now,
        listed_at=now if found.files or not found.failed else source.listed_at,
        error=found.error,
        held_bytes=queued.held_bytes,
    )
    if not found.is_unchanged:
        if not (found.files or found.error):
            doubt = "It lists no build for any of the project's variants."
        Source.objects.filter(pk=source.pk).update(
            matched=len(found.files),
            skipped=found.skipped + queued.skipped,
            warning=doubt,
            digest="" if queued.held_bytes else found.digest,  # what is held is offered again
        )
        if doubt and doubt != source.warning:
            log.warning("%s: %s", source.label, doubt)
