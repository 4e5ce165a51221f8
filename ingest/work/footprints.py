"""Resolve the footprints that are due. A failure leaves the build as it is, with the reason."""

import logging
from datetime import date, timedelta

from django.conf import settings
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from ingest.intake.listing.reaching import place_of
from ingest.models import Build, Project, Resolution
from ingest.models.footprints import pack
from ingest.storage.blobs import load_parts, parts_key
from ingest.storage.footprints import latest_releases, save_footprint
from ingest.work.leases import KILLED, MOST_ATTEMPTS, drop_dead_connection
from sizetrack.errors import RetryableError, SizetrackError
from sizetrack.footprint.catalogue import Catalogue
from sizetrack.footprint.document import Footprint
from sizetrack.footprint.resolver import MOST_SECONDS
from sizetrack.footprint.take import take_footprint
from sizetrack.footprint.target import target_of
from sizetrack.measure.outline import Outline
from sizetrack.sources.outlines import OutlineReader
from sizetrack.sources.places import pip_places
from sizetrack.text import clean

_LEASE = timedelta(seconds=2 * MOST_SECONDS + 60)
_MOST_DOWNLOAD = 20 * 10**9  # for one footprint, from servers without ranges

log = logging.getLogger(__name__)


def due(project: Project | None = None) -> QuerySet[Resolution]:
    is_wanted = Q(build__source__footprints=True) | Q(build__candidate=True)
    rows = Resolution.objects.filter(is_wanted, due_at__lte=timezone.now())
    return rows.filter(build__source__project=project) if project else rows


def resolve_next(rows: QuerySet[Resolution]) -> Build | None:
    """News before history. Returns the build, or None if nothing was due."""
    rows = rows.select_related("build__source__project").order_by("build__backfill", "-id")
    while resolution := rows.first():
        now = timezone.now()
        row = Resolution.objects.filter(pk=resolution.pk)
        claim = {"due_at": now + _LEASE, "attempts": F("attempts") + 1}
        if row.filter(due_at=resolution.due_at).update(**claim):
            is_spent = resolution.attempts >= MOST_ATTEMPTS
            error, retry = (KILLED, False) if is_spent else _attempt(resolution)
            later = now + timedelta(seconds=settings.RETRY_SECONDS * (resolution.attempts + 1) ** 2)
            retry = retry and resolution.attempts + 1 < MOST_ATTEMPTS
            row.update(error=error, tried_at=now, due_at=later if retry else None)
            return resolution.build
    return None


def _attempt(resolution: Resolution) -> tuple[str, bool]:
    """The error if there was one, and whether another try can help."""
    build = resolution.build
    try:
        resolver = _Resolver(build)
        if resolution.original is None:
            save_footprint(build, resolver.as_of(build.day))
        if build.pk in latest_releases(build.source.project_id):
            current = pack(resolver.as_of(None))
            Resolution.objects.filter(pk=resolution.pk).update(current=current, judged=False)
    except SizetrackError as error:
        log.warning("%s has no new footprint: %s", build.filename, clean(str(error)))
        return clean(str(error)), isinstance(error, RetryableError) and error.retry
    except Exception as error:
        log.exception("Unexpected error on the footprint of build %d", build.pk)
        return f"sizetrack failed with {type(error).__name__}; see the worker's log.", True
    return "", False


class _Resolver:
    def __init__(self, build: Build) -> None:
        self._root = Outline.of(load_parts(parts_key(build.pk)))
        self._target = target_of(build.filename, build.day)
        # A candidate has no index of its own yet, so those of its project stand in.
        others = build.source.project.sources.filter(footprints=True, enabled=True)
        own = list(filter(None, map(place_of, others if build.candidate else [build.source])))
        self._tiers = [*([own] if own else []), pip_places(settings.ALLOW_PRIVATE_LINKS)]
        self._reader = OutlineReader(log.warning, _MOST_DOWNLOAD)

    def as_of(self, day: date | None) -> Footprint:
        catalogue = Catalogue(self._tiers, self._target, day, late_pins=True)
        try:
            return take_footprint(self._root, catalogue, self._reader)
        finally:
            drop_dead_connection()
