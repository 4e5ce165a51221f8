"""Read the outlines that are due, a few at once. None is ever downloaded for it."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace

from ingest.intake.listing.reaching import client_for
from ingest.models import OutlinedFile, Project, Source
from ingest.models.builds import FROM_THE_START
from ingest.queues import Claim, Queue, explain
from ingest.storage.placing import request_review, series_of
from sizetrack.errors import SizetrackError
from sizetrack.model.outline import Outline
from sizetrack.naming import variants
from sizetrack.naming.filenames import parse_name
from sizetrack.remote.listing.places import Offer
from sizetrack.remote.net.client import Client
from sizetrack.remote.outlines import AT_ONCE, OutlineReader, TooMuchError
from sizetrack.text import count_of

OUTLINES = Queue(
    lambda: (
        OutlinedFile.objects.filter(source__enabled=True)
        .select_related("series")
        .order_by("-position")
    ),
    "source__project",
)
_CLAIMED_AT_ONCE = 2 * AT_ONCE
_NO_RANGES = "Its server does not answer range requests, so only measured builds are charted."

log = logging.getLogger(__name__)


def read_outlines(project: Project) -> None:
    for source in project.sources.filter(pk__in=OUTLINES.claimable(project).values("source")):
        due = count_of(
            OUTLINES.claimable().filter(source=source).count(), "directory", "directories"
        )
        log.info("%s: reading %s.", project.name, due)
        with nullcontext() if source.kind == Source.Kind.FOLDER else client_for(source) as client:
            _read_all(source, client)


def _read_all(source: Source, client: Client | None) -> None:
    reader = OutlineReader(log.warning, most_download=0)

    def read(claim: Claim[OutlinedFile]) -> Outline | SizetrackError:
        try:
            claim.refuse_if_spent()
            return reader.read(Offer(claim.row.entry, client))
        except SizetrackError as error:
            return error

    with ThreadPoolExecutor(AT_ONCE) as pool:
        while claims := OUTLINES.claim(most=_CLAIMED_AT_ONCE, source=source):
            found = list(pool.map(read, claims))
            for claim, each in zip(claims, found, strict=True):
                _save(claim, each)
            has_no_ranges = all(isinstance(each, TooMuchError) for each in found)
            if has_no_ranges and not source.outlines.exclude(download_bytes=None).exists():
                _give_up(source)


def _save(claim: Claim[OutlinedFile], found: Outline | SizetrackError) -> None:
    row = claim.row
    if isinstance(found, SizetrackError):
        claim.fail(*explain(found, row.filename))
        return
    series, name = row.series, parse_name(row.path)
    if name and variants.without_flavour(series.variant, row.flavour) == variants.UNLABELLED:
        name = replace(name, flavour=row.flavour, listed_as=series.channel)
        name = replace(name, variant=variants.from_facts(found.facts) or name.variant)
        series = series_of(series.project_id, **name.series_key)
    claim.finish(
        download_bytes=found.download_bytes, installed_bytes=found.installed_bytes, series=series
    )


def _give_up(source: Source) -> None:
    log.warning("%s: %s", source.label, _NO_RANGES)
    with source.project.locked():
        unread = source.outlines.filter(download_bytes=None)
        for series in set(unread.values_list("series", flat=True)):
            request_review(series, FROM_THE_START)
        unread.delete()
        Source.objects.filter(pk=source.pk).update(outlined=False, warning=_NO_RANGES)
