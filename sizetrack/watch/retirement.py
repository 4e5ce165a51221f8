"""When a series has stopped for good. A new build always brings it back."""

from collections.abc import Sequence
from datetime import date

from sizetrack.watch.points import Mark, Track

BEHIND_DAYS = 14
BEHIND_RELEASES = 3
SILENT_DAYS = 90


def has_stopped(series: Track, last_found: date, today: date, newest: Sequence[Mark]) -> bool:
    """`newest` are the last builds, newest first, of all the package's series."""
    if series.latest is None or not newest:
        return False
    if series.nightly:
        is_behind = (newest[0].day - series.latest.day).days >= BEHIND_DAYS
        return is_behind or (today - last_found).days >= SILENT_DAYS
    later = {mark.moment for mark in newest if mark.moment > series.latest.moment}
    return len(later) >= BEHIND_RELEASES
