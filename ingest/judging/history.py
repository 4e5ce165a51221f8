"""Stored builds as the plain values that are judged."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, lru_cache

from django.db.models import Q

from ingest.models import Build, OutlinedFile, Rule, Series, Source
from ingest.models.builds import BuildQuerySet
from ingest.storage.blobs import binary_sizes, load_summary, summary_key
from sizetrack.quantities import QUANTITY_NAMES
from sizetrack.sources.filenames import parse_name
from sizetrack.sources.order import moment_of
from sizetrack.sources.variants import UNLABELLED
from sizetrack.watch.branches import Release, find_overtaken
from sizetrack.watch.events import Settings
from sizetrack.watch.points import Gauge, Mark, Point
from sizetrack.watch.review import lookback
from sizetrack.watch.shapes import Shape, parts_of, shape_between

MARK_FIELDS = ("position", "id", "day", "overtaken_by")


def enabled_rules(project_id: int) -> list[Rule]:
    return list(Rule.objects.filter(project=project_id, enabled=True).order_by("id"))


def rules_for(series: Series, rules: Iterable[Rule]) -> list[Settings]:
    mine = (rule for rule in rules if rule.project_id == series.project_id)
    return [rule.settings for rule in mine if rule.covers(series.variant)]


def load_points(builds: BuildQuerySet, gauges: Iterable[Gauge]) -> list[Point]:
    sizes = [f"{quantity}_bytes" for quantity in QUANTITY_NAMES]
    rows = list(builds.values_list(*MARK_FIELDS, "own_archs", "archs", "analyser", *sizes))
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
        )
        for position, pk, day, overtaken_by, own_archs, archs, analyser, *values in rows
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
        )
        for build in builds
    ]


def load_past(
    series: Series, position: str, rules: list[Settings], gauges: list[Gauge]
) -> list[Point]:
    """As many of the builds that lead to a position as these rules look back on."""
    earlier = series.builds.history().filter(position__lt=position).leading_to(position)
    past = load_points(earlier.reverse()[: lookback(rules)], gauges)[::-1]
    if not past and (forerunner := forerunner_of(series)):
        return points_of([forerunner], gauges)
    return past


def with_gaps(series: Series, points: list[Point]) -> list[Point]:
    """Across outlines, slow growth would look like one step."""
    lines = series.outlines.values("line")
    bare = OutlinedFile.objects.filter(source__project=series.project_id, build=None)
    gaps = sorted(bare.filter(line__in=lines).values_list("position", flat=True))
    if not gaps:
        return points
    before = [bisect_left(gaps, point.mark.position) for point in points]
    return [
        replace(point, after_gap=True) if index and before[index] > before[index - 1] else point
        for index, point in enumerate(points)
    ]


def forerunner_of(series: Series) -> Build | None:
    """The last build of a series that this one replaced: for another Python, or for any platform.

    Without it, a jump that comes with a new tag would be nobody's first step.
    """
    if not series.first_position:
        return None
    first = moment_of(series.first_position)
    line = ("project", "package", "channel", "format")
    alike = Series.objects.filter(**{name: getattr(series, name) for name in line})
    alike = alike.filter(Q(os=series.os, cpu=series.cpu) | Q(os="any")).exclude(pk=series.pk)
    earlier = list(alike.filter(first_position__lt=first).select_related("latest"))
    began_before = [each for each in earlier if each.variant == series.variant]
    if not began_before and _is_unlabelled(series):
        began_before = [each for each in earlier if _is_unlabelled(each)]
    if Build.objects.filter(series__in=began_before, position__gte=first, candidate=False).exists():
        return None
    lasts = [each.latest for each in began_before if each.latest]
    return max(lasts, key=lambda build: build.mark, default=None)


def _is_unlabelled(series: Series) -> bool:
    """What an index serves by default is one history, whichever CUDA it is built with."""
    latest = series.latest
    if latest is None or latest.flavour or latest.source.kind == Source.Kind.PUSH:
        return False
    name = parse_name(latest.path)
    return name is not None and name.variant == UNLABELLED


def gauges_of(rules: Iterable[Settings]) -> list[Gauge]:
    return [rule.gauge for rule in rules]


def note_overtaken(series: Series, position: str) -> None:
    """Call before releases from this position on are marked as judged."""
    history = series.builds.history()
    columns = ("id", "position", "version", "uploaded_at", "backfill", "judged")
    below = history.filter(position__lt=position).reverse().values_list(*columns)[:1]
    rows = [*below, *history.filter(position__gte=position).values_list(*columns)]
    for pk, overtaken_by in find_overtaken([Release(*row) for row in rows]):
        Build.objects.filter(pk=pk).update(overtaken_by=overtaken_by)


def stored_shape(old: int, new: int) -> Shape:
    keys = summary_key(old), summary_key(new)
    return shape_between(*map(_parts, keys)) if all(keys) else {}


@lru_cache(maxsize=8)
def _parts(key: tuple[tuple[str, str], ...]) -> Shape:
    return parts_of(load_summary(key))


def _binaries(build_ids: list[int], gauges: Iterable[Gauge]) -> dict[int, dict[str, int]]:
    return binary_sizes(build_ids) if any(gauge.binary for gauge in gauges) else {}
