"""Stored builds as the plain values that are judged."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from ingest.judging.forerunners import bare_outlines, reviewed_against
from ingest.models import Build, Rule, Series
from ingest.models.builds import BuildQuerySet
from ingest.storage.blobs import binary_sizes
from sizetrack.model.gpus.gaps import read_gaps
from sizetrack.model.quantities import QUANTITY_NAMES
from sizetrack.naming.order import first_position_of, is_dated
from sizetrack.watch.branches import Release, find_overtaken, find_overtaken_nightlies
from sizetrack.watch.events import Settings
from sizetrack.watch.points import Gauge, Mark, Point
from sizetrack.watch.review import lookback

MARK_FIELDS = ("position", "id", "day", "overtaken_by")
# The moment at which a forerunner is put, if its own would not lie before the build it precedes.
BEFORE_ALL = "0"


def enabled_rules(project_id: int) -> list[Rule]:
    return list(Rule.objects.filter(project=project_id, enabled=True).order_by("id"))


def rules_for(series: Series, rules: Iterable[Rule], filename: str = "") -> list[Settings]:
    """Without those that only require archs. `filename` is that of one build to judge."""
    mine = (rule for rule in rules if rule.project_id == series.project_id)
    covering = (rule for rule in mine if not rule.archs and rule.covers(series, filename))
    return [r.settings for r in covering if series.is_under_pypi_limit or not r.only_on_pypi]


def load_points(builds: BuildQuerySet, gauges: Iterable[Gauge]) -> list[Point]:
    sizes = [f"{quantity}_bytes" for quantity in QUANTITY_NAMES]
    rows = list(builds.values_list(*MARK_FIELDS, "own_archs", "archs", "analyser", "gaps", *sizes))
    binaries = _binaries([row[1] for row in rows], gauges)
    split = cache(lambda archs: frozenset(archs.split()))
    return [
        Point(
            Mark(position, pk, day, overtaken_by),
            dict(zip(QUANTITY_NAMES, values, strict=True)),
            split(own_archs),
            split(archs),
            analyser,
            binaries.get(pk, {}),
            gaps=read_gaps(gaps),
        )
        for position, pk, day, overtaken_by, own_archs, archs, analyser, gaps, *values in rows
    ]


def points_of(builds: Sequence[Build], gauges: Iterable[Gauge]) -> list[Point]:
    """Of builds that are loaded already."""
    binaries = _binaries([build.pk for build in builds], gauges)
    return [
        Point(
            build.mark,
            build.sizes,
            frozenset(build.own_archs.split()),
            frozenset(build.archs.split()),
            build.analyser,
            binaries.get(build.pk, {}),
            gaps=read_gaps(build.gaps),
        )
        for build in builds
    ]


def load_past(
    series: Series, position: str, rules: list[Settings], gauges: list[Gauge]
) -> list[Point]:
    """As many of the builds that lead to a position as these rules look back on."""
    earlier = series.builds.history().filter(position__lt=position).leading_to(position)
    past = load_points(earlier.reverse()[: lookback(rules)], gauges)[::-1]
    if len(past) < lookback(rules) and (forerunner := reviewed_against(series)):
        (first,) = points_of([forerunner], gauges)
        if forerunner.position > series.first_position:  # nightlies sort after all releases
            first = replace(first, mark=replace(first.mark, position=first_position_of(BEFORE_ALL)))
        return [first, *past]
    return past


def with_gaps(series: Series, points: list[Point]) -> list[Point]:
    """Across outlines, slow growth would look like one step."""
    gaps = sorted(bare_outlines(series).values_list("position", flat=True))
    if not gaps:
        return points
    before = [bisect_left(gaps, point.mark.position) for point in points]
    return [
        replace(point, after_gap=True) if index and before[index] > before[index - 1] else point
        for index, point in enumerate(points)
    ]


def gauges_of(rules: Iterable[Settings]) -> list[Gauge]:
    return [rule.gauge for rule in rules]


def note_overtaken(series: Series, position: str) -> None:
    """Call before builds from this position on are marked as judged."""
    history = series.builds.history()
    columns = ("id", "position", "version", "uploaded_at", "backfill", "judged")
    below = history.filter(position__lt=position).reverse().values_list(*columns)[:1]
    builds = [
        Release(*row)
        for row in (*below, *history.filter(position__gte=position).values_list(*columns))
    ]
    if series.channel == Series.Channel.RELEASE:
        overtaken = find_overtaken(builds)
    else:
        overtaken = find_overtaken_nightlies([b for b in builds if not is_dated(b.position)])
    for pk, overtaken_by in overtaken:
        Build.objects.filter(pk=pk).update(overtaken_by=overtaken_by)


def _binaries(build_ids: list[int], gauges: Iterable[Gauge]) -> dict[int, dict[str, int]]:
    return binary_sizes(build_ids) if any(gauge.binary for gauge in gauges) else {}
