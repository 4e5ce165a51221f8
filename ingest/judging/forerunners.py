"""What the first build for a new Python or platform tag stands against."""

import re
from collections.abc import Sequence

from django.db.models import Max, Q

from ingest.models import Build, OutlinedFile, Series, Source
from ingest.models.outlines import OutlineQuerySet
from sizetrack.sources.filenames import parse_name
from sizetrack.sources.order import moment_of
from sizetrack.sources.variants import UNLABELLED

_LINUXES = ("linux", "musllinux")


def bare_outlines(series: Series) -> OutlineQuerySet:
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
        return None
    earlier = other.builds.history().filter(position__lt=first.moment)
    last = earlier.leading_to(first.position).last()
    between = {"position__gt": last.position if last else "", "position__lt": first.moment}
    return None if bare_outlines(other).filter(**between).exists() else last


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
    def nearness(other: Series) -> tuple[object, ...]:
        is_same = (
            getattr(other, name) == getattr(series, name) for name in ("variant", "cpu", "os")
        )
        ours, theirs = (_python_number(each.python) for each in (series, other))
        is_as_free = other.python.endswith("t") == series.python.endswith("t")
        return *is_same, moments[other.pk], is_as_free, -abs(ours - theirs), -theirs, -other.pk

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
        if each.variant == series.variant or (_is_unlabelled(series) and _is_unlabelled(each))
    ]


def _is_unlabelled(series: Series) -> bool:
    """What an index serves by default is one history, whichever CUDA it is built with."""
    build = series.latest or series.builds.filter(candidate=True).last()
    if build is None or build.flavour:
        return False
    if build.source.kind == Source.Kind.PUSH and (not build.candidate or "[" in build.path):
        return False
    name = parse_name(build.path)
    return name is not None and name.variant == UNLABELLED


def _python_number(tag: str) -> int:
    digits = re.search(r"[0-9]([0-9]+)", tag)
    return int(digits[1]) if digits else 0
