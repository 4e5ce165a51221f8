"""Resolve the footprints that are due. A failure leaves the build as it is, with the reason."""

import logging
from datetime import date

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from ingest.intake.listing.reaching import place_of
from ingest.models import Build, Resolution
from ingest.models.footprints import pack
from ingest.queues import Claim, Queue, drop_dead_connection, explain
from ingest.storage.blobs import load_parts, parts_key
from ingest.storage.footprints import latest_releases, save_footprint
from sizetrack.model.footprint import Footprint
from sizetrack.model.outline import Outline
from sizetrack.naming.target import target_of
from sizetrack.remote.footprint.catalogue import Catalogue
from sizetrack.remote.footprint.resolver import MOST_SECONDS
from sizetrack.remote.footprint.take import take_footprint
from sizetrack.remote.listing.places import pip_places
from sizetrack.remote.outlines import OutlineReader

# News comes before history.
FOOTPRINTS = Queue(
    lambda: (
        Resolution.objects.filter(Q(build__source__footprints=True) | Q(build__candidate=True))
        .select_related("build__source__project")
        .order_by("build__backfill", "-id")
    ),
    "build__source__project",
    least_lease=2 * MOST_SECONDS + 60,
)
_MOST_DOWNLOAD = 20 * 10**9  # for one footprint, from servers without ranges

log = logging.getLogger(__name__)


def resolve(claim: Claim[Resolution]) -> None:
    resolution, build = claim.row, claim.row.build
    try:
        claim.refuse_if_spent()
        resolver = _Resolver(build)
        if resolution.original is None:
            save_footprint(build, resolver.as_of(build.day))
        if build.pk in latest_releases(build.source.project_id):
            current = pack(resolver.as_of(None))
            Resolution.objects.filter(pk=resolution.pk).update(current=current, judged=False)
    except Exception as error:
        message, retry = explain(error, f"the footprint of {build.filename}")
        log.warning("%s has no new footprint: %s", build.filename, message)
        claim.fail(message, retry, tried_at=timezone.now())
    else:
        claim.finish(tried_at=timezone.now())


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
