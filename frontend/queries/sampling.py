"""Which builds a chart draws when there are too many: both sides of every jump, and some others."""

from django.db.models import F, OuterRef, QuerySet, Subquery

from ingest.models import Build, Hit, Series
from ingest.models.builds import BuildQuerySet

MOST_POINTS = 20_500
_SAMPLE = 3_000  # points to aim for; jumps may need more
# Ids are scattered by these primes, since series that take turns would defeat "every tenth".
_FACTOR, _MODULUS = 7919, 10007


def sample_of(
    builds: BuildQuerySet, shown: list[Series], jumps: QuerySet[Hit], is_bounded: bool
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


def _ends_and_jumps(shown: list[Series], jumps: QuerySet[Hit]) -> set[int]:
    first = Build.objects.history().filter(series=OuterRef("pk")).values("id")[:1]
    ends = Series.objects.filter(pk__in=[series.pk for series in shown])
    sides = [*ends.values_list(Subquery(first), "latest")]
    for build in ("bad", "recovered_by"):
        earlier = Build.objects.history().filter(
            series=OuterRef("series"), position__lte=OuterRef(f"{build}__position")
        )
        before = earlier.exclude(pk=OuterRef(build)).reverse().values("id")[:1]
        sides += jumps.filter(**{f"{build}__isnull": False}).values_list(Subquery(before), build)
    return {pk for pair in sides for pk in pair if pk}
