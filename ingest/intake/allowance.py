"""A source's past is downloaded only within its allowance. News is always downloaded."""

from django.db.models import Avg, F

from ingest.models import Source
from ingest.models.projects import DOWNLOAD_BOUND

_MANY_UNSIZED = 50


def spend(source_id: int, size: int) -> bool:
    """Whether that much was left. If so, it is no longer."""
    enough = Source.objects.filter(pk=source_id, allowance__gte=size)
    return not size or bool(enough.update(allowance=F("allowance") - size))


def usual_size(source: Source) -> int:
    """What a file is taken to weigh where its index does not say."""
    return round(source.builds.aggregate(size=Avg("download_bytes"))["size"] or 0)


def needs_a_yes(size: int, unsized_files: int) -> bool:
    return size > DOWNLOAD_BOUND or unsized_files > _MANY_UNSIZED
