"""Which files a chart draws when there are too many: both sides of every jump, and some others."""

from django.db.models import F, OuterRef, Subquery

from frontend.queries.history import History
from frontend.queries.jumps import Step
from ingest.models import Build, Series

MOST_POINTS = 20_500
_SAMPLE = 3_000  # points to aim for; jumps may need more
# Ids are scattered by these primes, since series that take turns would defeat "every tenth".
_FACTOR, _MODULUS = 7919, 10007


def is_crowded(history: History) -> bool:
    return history.has_more_than(MOST_POINTS)


def sample_of(history: History, shown: list[Series], steps: list[Step]) -> History:
    """Files that wait or have failed all stay."""
    ids = _ends(shown) | {side.build for step in steps for side in (step.old, step.new)}
    eldest = min(shown, key=lambda series: series.first_position)
    count = max(history.measured.filter(series=eldest).count() * len(shown), MOST_POINTS)  # roughly
    draw = F("id") * _FACTOR % _MODULUS
    if (room := _SAMPLE - len(ids)) > 0:
        drawn = history.measured.alias(draw=draw).filter(draw__lt=_MODULUS * room // count)
        ids.update(drawn.values_list("id", flat=True))
    share = _MODULUS * _SAMPLE // max(history.outlines.count(), _SAMPLE)
    outlines = history.outlines.alias(draw=draw).filter(draw__lt=share)
    return History(history.measured.filter(pk__in=ids), history.others, outlines)


def _ends(shown: list[Series]) -> set[int]:
    first = Build.objects.history().filter(series=OuterRef("pk")).values("id")[:1]
    ends = Series.objects.filter(pk__in=[series.pk for series in shown])
    return {pk for pair in ends.values_list(Subquery(first), "latest") for pk in pair if pk}
