"""Which builds a chart draws when there are too many: both sides of every jump, and some others."""

from django.db.models import F, OuterRef, Subquery

from frontend.queries.jumps import Jump
from ingest.models import Build, Series
from ingest.models.builds import BuildQuerySet

MOST_POINTS = 20_500
_SAMPLE = 3_000  # points to aim for; jumps may need more
# Ids are scattered by these primes, since series that take turns would defeat "every tenth".
_FACTOR, _MODULUS = 7919, 10007


def sample_of(
    builds: BuildQuerySet, shown: list[Series], jumps: list[Jump], is_bounded: bool
) -> set[int] | None:
    """None if all can be drawn. The ids may include builds outside `builds`."""
    # Without bounds on the day, the index of series alone answers.
    rows = builds.order_by() if is_bounded else Build.objects.filter(series__in=shown)
    if rows[: MOST_POINTS + 1].count() <= MOST_POINTS:
        return None
    ids = _ends_and_jumps(shown, jumps)
    if (room := _SAMPLE - len(ids)) > 0:
        eldest = min(shown, key=lambda series: series.first_position)
        count = max(rows.filter(series=eldest).count() * len(shown), MOST_POINTS)  # roughly
        scattered = rows.alias(draw=F("id") * _FACTOR % _MODULUS)
        ids.update(scattered.filter(draw__lt=_MODULUS * room // count).values_list("id", flat=True))
    return ids


def _ends_and_jumps(shown: list[Series], jumps: list[Jump]) -> set[int]:
    first = Build.objects.history().filter(series=OuterRef("pk")).values("id")[:1]
    ends = Series.objects.filter(pk__in=[series.pk for series in shown])
    sides = [*ends.values_list(Subquery(first), "latest"), *((j.old, j.new) for j in jumps)]
    return {pk for pair in sides for pk in pair if pk}
