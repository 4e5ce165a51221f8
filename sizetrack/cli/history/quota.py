"""How much of an index's room for a project is used, and how long the rest will last."""

from collections.abc import Sequence
from datetime import date, timedelta

from sizetrack.model.history import Quota
from sizetrack.remote.listing.entries import IndexEntry

_PYPI_DEFAULT = 10 * 2**30
_YEAR = 365
_FEWEST_DAYS = 90  # a first release is no rate
_MOST_YEARS = 50


def quota_of(entries: Sequence[IndexEntry], limit: int | None, today: date) -> Quota | None:
    """None unless the listing gives sizes. Yanked files and source distributions count too."""
    if not entries or any(entry.size is None for entry in entries):
        return None
    used, room = sum(entry.size or 0 for entry in entries), limit or _PYPI_DEFAULT
    ages = [((today - e.uploaded.date()).days, e.size or 0) for e in entries if e.uploaded]
    yearly = full_on = None
    if len(ages) == len(entries):
        days = min(max(max(ages)[0], _FEWEST_DAYS), _YEAR)
        yearly = sum(size for age, size in ages if age <= days) * _YEAR // days
        if 0 < room - used < yearly * _MOST_YEARS:
            full_on = today + timedelta(days=(room - used) * _YEAR // yearly)
    return Quota(used, room, limit is None, yearly, full_on)
