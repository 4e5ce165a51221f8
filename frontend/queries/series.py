"""Series with their standing, and their history."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from msgspec import Struct

from ingest.judging.headroom import headroom_of, with_index_limit
from ingest.models import Breakdown, Build, Hit, Incident, OutlinedFile, Series
from sizetrack.model.limits import Headroom
from sizetrack.model.report import Size

DIMENSIONS = ["total", *Breakdown.Dimension.values]


class Rooms(NamedTuple):
    shown: list[Headroom]
    is_over_ceiling: bool


@dataclass(frozen=True)
class Standing:
    series: Series
    headroom: list[Headroom]  # tightest first
    over_ceiling: bool
    incidents: list[int]  # open, and not merely found in history

    def change(self, size: str) -> int | None:
        column, recent = (1 if size == "download" else 2), self.series.recent
        return recent[-1][column] - recent[-2][column] if len(recent) > 1 else None


class HistoryPoint(Struct, frozen=True):
    build: int
    version: str
    day: date
    commit: str
    download_bytes: int
    installed_bytes: int
    sizes: dict[str, Size]  # by the dimension asked for; they sum to the build's sizes
    footprint_bytes: int | None = None  # what the sizes by package sum to instead


def measured_series() -> QuerySet[Series]:
    return Series.objects.filter(latest__isnull=False).select_related("project", "latest")


def listed_series() -> QuerySet[Series]:
    """A series is left empty when its unlabelled builds turn out to have a variant."""
    builds, outlines = (
        Exists(m.objects.filter(series=OuterRef("pk"))) for m in (Build, OutlinedFile)
    )
    return (
        Series.objects.filter(builds | outlines).select_related("project", "latest").order_by("id")
    )


def standings(all_series: Iterable[Series]) -> list[Standing]:
    """In a fixed number of queries, however long the history."""
    all_series = list(all_series)
    rooms = rooms_of(all_series)
    incidents = defaultdict(list)
    hits = Hit.objects.filter(
        Q(recovered_by=None, withdrawn="") | Q(incident__reason="flapping"),
        incident__in=Incident.objects.open_work(),
        series__retired_at=None,
    )
    for series_id, incident in (
        hits.order_by("incident").values_list("series", "incident").distinct()
    ):
        incidents[series_id].append(incident)
    return [
        Standing(series, *rooms.get(series.pk, Rooms([], False)), incidents[series.pk])
        for series in all_series
    ]


def rooms_of(all_series: Iterable[Series]) -> dict[int, Rooms]:
    """For those that have a measured build."""
    latest = []
    for series in all_series:
        if series.latest:
            series.latest.series = series
            latest.append(series.latest)
    rooms = headroom_of(latest)
    return {
        build.series_id: Rooms(
            with_index_limit(build, rooms[build.pk]),
            any(room.headroom_bytes < 0 for room in rooms[build.pk]),
        )
        for build in latest
    }


def breakdowns_of(builds: Iterable[Build | int], dimension: str) -> dict[int, dict[str, list[int]]]:
    rows = Breakdown.objects.filter(build__in=builds, dimension=dimension)
    return dict(rows.values_list("build", "sizes"))


def history_points(builds: list[Build], by: str) -> list[HistoryPoint]:
    rows = breakdowns_of(builds, by) if by != "total" else {}
    return [
        HistoryPoint(
            build.pk,
            build.version,
            build.day,
            build.commit,
            build.download_bytes or 0,
            build.installed_bytes or 0,
            {name: Size(*sizes) for name, sizes in sorted(rows.get(build.pk, {}).items())},
            build.footprint_bytes,
        )
        for build in builds
    ]
