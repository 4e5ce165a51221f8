"""Which files a chart draws when there are too many: both sides of every jump, and some others."""

from django.db.models import F, OuterRef, Subquery

from frontend.queries.history import IN_ORDER, FileHistory, ListedFile
from frontend.queries.jumps import Step
from frontend.queries.view import View
from ingest.models import Build, Series

MOST_POINTS = 20_500
_SAMPLE = 3_000  # points to aim for; jumps may need more
# Ids are scattered by these primes, since series that take turns would defeat "every tenth".
_FACTOR, _MODULUS = 7919, 10007


def is_crowded(history: FileHistory) -> bool:
    return history.has_more_than(MOST_POINTS)


def sample_of(
    history: FileHistory, shown: list[Series], steps: list[Step], view: View
) -> list[ListedFile]:
    """Oldest first. Files that wait or have failed all stay."""
    own, sides = {series.pk for series in shown}, {step.new for step in steps}
    earlier = {step.old for step in steps if step.old.series in own}
    ids = _ends(shown)
    if view.bounds:  # the build before a jump may lie outside
        ids |= {file.build for file in earlier}
    else:
        sides |= earlier
    eldest = min(shown, key=lambda series: series.first_position)
    count = max(history.measured.filter(series=eldest).count() * len(shown), MOST_POINTS)  # roughly
    draw = F("id") * _FACTOR % _MODULUS
    if (room := _SAMPLE - len(ids) - len(sides)) > 0:
        drawn = history.measured.alias(draw=draw).filter(draw__lt=_MODULUS * room // count)
        ids.update(drawn.values_list("id", flat=True))
    share = _MODULUS * _SAMPLE // max(history.outlines.count(), _SAMPLE)
    outlines = history.outlines.alias(draw=draw).filter(draw__lt=share)
    rest = FileHistory(history.measured.filter(pk__in=ids), history.others, outlines)
    return sorted(sides.union(rest.files(view.size, view.binary)), key=IN_ORDER)


def _ends(shown: list[Series]) -> set[int]:
    first = Build.objects.history().filter(series=OuterRef("pk")).values("id")[:1]
    ends = Series.objects.filter(pk__in=[series.pk for series in shown])
    return {pk for pair in ends.values_list(Subquery(first), "latest") for pk in pair if pk}
