"""What the first build of a series stands against: another Python, platform or channel."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Max, Min, Q, QuerySet

from ingest.models import Build, OutlinedFile, Series, Source
from ingest.models.builds import BuildQuerySet
from sizetrack.naming.filenames import parse_name
from sizetrack.naming.order import branch_of, moment_of
from sizetrack.naming.pythons import python_distance
from sizetrack.naming.variants import UNLABELLED, without_tags

_LINUXES = ("linux", "musllinux")


def bare_outlines(series: Series) -> QuerySet[OutlinedFile]:
    """Those that have no build. Their names may give them another series than their files do."""
    bare = OutlinedFile.objects.filter(source__project=series.project_id, build=None)
    return bare.filter(line__in=series.outlines.values("line"))


def forerunner_of(series: Series) -> Build | None:
    """Without it, a jump that comes with a new tag would be nobody's first step."""
    first = series.builds.history().first()
    if first is None or first.after_skipped:
        return None
    if bare_outlines(series).filter(position__lt=first.position).exists():
        return None
    if (other := series_before(series, first.position)) is None:
        return _sibling_of(first) or in_other_channel(first)
    earlier = other.builds.history().filter(position__lt=first.moment)
    last = earlier.leading_to(first.position).last()
    between = {"position__gt": last.position if last else "", "position__lt": first.moment}
    return None if bare_outlines(other).filter(**between).exists() else last


def reviewed_against(series: Series) -> Build | None:
    """Its forerunner as the last review found it, which is much quicker to ask."""
    if series.forerunner is None:
        return None
    return Build.objects.select_related("series").filter(pk=series.forerunner).first()


def _sibling_of(first: Build) -> Build | None:
    """The first build of a like series, if it is of the same version and was known before."""
    alike = [s for s in series_like(first.series) if moment_of(s.first_position) == first.moment]
    firsts = {each.pk: each.builds.history().first() for each in alike}
    known = {pk: build for pk, build in firsts.items() if build and build.seen_at < first.seen_at}
    other = nearest(first.series, [s for s in alike if s.pk in known], dict.fromkeys(known, ""))
    return known[other.pk] if other else None


def in_other_channel(build: Build) -> Build | None:
    """A first release follows the nightlies that were there when it came, and the reverse."""
    series = build.series
    (channel,) = set(Series.Channel.values) - {series.channel}
    if (other := latest_of(series, series_like(series, channel))) is None:
        return None
    known = other.builds.history()
    if not build.candidate:
        if _began(other) >= _began(series):  # so that no two series follow each other
            return None
        known = known.filter(seen_at__lt=build.seen_at)
    # A build that was found in history may be years older than the other channel's last.
    return on_branch(known, build).last() or (None if build.backfill else known.last())


def _began(series: Series) -> datetime:
    """When the first build of its package and channel was seen."""
    key = {
        f"series__{name}": getattr(series, name) for name in ("project_id", "package", "channel")
    }
    began: datetime = Build.objects.history().filter(**key).aggregate(at=Min("seen_at"))["at"]
    return began


def latest_of(series: Series, others: list[Series]) -> Series | None:
    moments = {each.pk: each.latest.moment for each in others if each.latest}
    return nearest(series, [each for each in others if each.pk in moments], moments)


def on_branch(builds: BuildQuerySet, build: Build) -> BuildQuerySet:
    major, minor = branch_of(build.version)
    return builds.filter(version__regex=rf"^{major}\.{minor}([^0-9]|$)")


def series_before(series: Series, position: str) -> Series | None:
    """Of those with an earlier file: the nearest platform, the latest, then the nearest Python."""
    alike = series_like(series)
    latest: dict[int, str] = {}
    published = Build.objects.filter(candidate=False).leading_to(position)
    for files in (published, OutlinedFile.objects.all()) if alike else ():
        earlier = files.filter(series__in=alike, position__lt=moment_of(position))
        for pk, last in earlier.values_list("series").annotate(Max("position")).order_by():
            latest[pk] = max(latest.get(pk, ""), moment_of(last))
    return nearest(series, [each for each in alike if each.pk in latest], latest)


def nearest(series: Series, others: Sequence[Series], moments: dict[int, str]) -> Series | None:
    own = _platform_tag(
        series.builds.order_by("position").values_list("filename", flat=True).first() or ""
    )

    def nearness(other: Series) -> tuple[object, ...]:
        # A series has no tag in its name if its Python has only one file: that says nothing.
        variant = other.variant if _has_tag(series) else without_tags(other.variant)
        is_same = variant == series.variant, other.cpu == series.cpu, other.os == series.os
        has_its_tag = _platform_tag(other.newest_filename) == own
        python = (-part for part in python_distance(series.python, other.python))
        is_named_alike = other.variant == series.variant
        return *is_same, moments[other.pk], has_its_tag, *python, is_named_alike, -other.pk

    return max(others, key=nearness, default=None)


def series_like(series: Series, channel: str = "") -> list[Series]:
    """Those of its package and variant for other Pythons, or for a system of the same family."""
    systems = _LINUXES if series.os in _LINUXES else [series.os]
    others = Series.objects.filter(
        Q() if series.os == "any" else Q(os__in=[*systems, "any"]),
        project=series.project_id,
        package=series.package,
        channel=channel or series.channel,
        format=series.format,
    ).exclude(pk=series.pk)
    return [
        each
        for each in others.order_by("id")
        if without_tags(each.variant) == without_tags(series.variant)
        or (_is_unlabelled(series) and _is_unlabelled(each))
    ]


def _is_unlabelled(series: Series) -> bool:
    """What an index serves by default is one history, whichever CUDA it is built with."""
    build = series.latest or series.builds.filter(candidate=True).last()
    if build is None or without_tags(build.flavour) != UNLABELLED:
        return False
    if build.source.kind == Source.Kind.PUSH and (not build.candidate or "[" in build.path):
        return False
    name = parse_name(build.path)
    return name is not None and name.variant == UNLABELLED


def _has_tag(series: Series) -> bool:
    return without_tags(series.variant) != series.variant


def _platform_tag(filename: str) -> str:
    return filename.rpartition("-")[2]
