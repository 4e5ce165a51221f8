"""Read the outlines that are due, a few at once. None is ever downloaded for it."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace

from django.db.models import F

from ingest.intake.listing.reaching import client_for
from ingest.models import OutlinedFile, Project, Source
from ingest.models.builds import FROM_THE_START
from ingest.storage.placing import request_review, series_of
from sizetrack.errors import RetryableError, SizetrackError
from sizetrack.measure.outline import Outline
from sizetrack.net.client import Client
from sizetrack.sources import variants
from sizetrack.sources.filenames import parse_name
from sizetrack.sources.outlines import AT_ONCE, OutlineReader, TooMuchError
from sizetrack.sources.places import Offer
from sizetrack.text import clean, count_of

_NO_RANGES = "Its server does not answer range requests, so only measured builds are charted."

log = logging.getLogger(__name__)


def read_outlines(project: Project) -> None:
    for source in project.sources.filter(enabled=True, outlines__tries_left__gt=0).distinct():
        due = list(source.outlines.filter(tries_left__gt=0).select_related("series"))
        log.info("%s: reading %s.", project.name, count_of(len(due), "directory", "directories"))
        is_folder = source.kind == Source.Kind.FOLDER
        with nullcontext() if is_folder else client_for(source) as client:
            has_ranges = _read_all(sorted(due, key=lambda row: row.position, reverse=True), client)
        if not has_ranges and not source.outlines.exclude(download_bytes=None).exists():
            _give_up(source)


def _read_all(rows: list[OutlinedFile], client: Client | None) -> bool:
    """False if it stopped, because the first few all lay on a server without ranges."""
    reader = OutlineReader(log.warning, most_download=0)

    def read(row: OutlinedFile) -> Outline | SizetrackError:
        try:
            return reader.read(Offer(row.entry, client))
        except SizetrackError as error:
            return error

    pool, refused = ThreadPoolExecutor(AT_ONCE), 0
    try:
        for done, (row, found) in enumerate(zip(rows, pool.map(read, rows), strict=True), 1):
            _save(row, found)
            refused += isinstance(found, TooMuchError)
            if refused == done == min(len(rows), AT_ONCE):
                return False
    finally:
        pool.shutdown(cancel_futures=True)
    return True


def _save(row: OutlinedFile, found: Outline | SizetrackError) -> None:
    stored = OutlinedFile.objects.filter(pk=row.pk, tries_left__gt=0)
    if isinstance(found, SizetrackError):
        retry = isinstance(found, RetryableError) and found.retry
        stored.update(error=clean(str(found)), tries_left=F("tries_left") - 1 if retry else 0)
        return
    series, name = row.series, parse_name(row.path)
    if name and variants.without_flavour(series.variant, row.flavour) == variants.UNLABELLED:
        name = replace(name, flavour=row.flavour, listed_as=series.channel)
        name = replace(name, variant=variants.from_facts(found.facts) or name.variant)
        series = series_of(series.project_id, name)
    sizes = {"download_bytes": found.download_bytes, "installed_bytes": found.installed_bytes}
    stored.update(**sizes, series=series, error="", tries_left=0)


def _give_up(source: Source) -> None:
    log.warning("%s: %s", source.label, _NO_RANGES)
    with source.project.locked():
        unread = source.outlines.filter(download_bytes=None)
        for series in set(unread.values_list("series", flat=True)):
            request_review(series, FROM_THE_START)
        unread.delete()
        Source.objects.filter(pk=source.pk).update(outlined=False, warning=_NO_RANGES)
