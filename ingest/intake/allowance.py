"""A source's past is downloaded only within its allowance. News is always downloaded."""

from django.db.models import F

from ingest.models import Source


def spend(source_id: int, size: int) -> bool:
    """Whether that much was left. If so, it is no longer."""
    enough = Source.objects.filter(pk=source_id, allowance__gte=size)
    return not size or bool(enough.update(allowance=F("allowance") - size))
