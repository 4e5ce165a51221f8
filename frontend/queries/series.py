"""Series with their standing, and their history."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from django.db.models import Exists, OuterRef, Q, QuerySet
from msgspec import Struct

from ingest.judging.headroom import headroom_of, with_index_limit
from ingest.models import Breakdown, Build, Hit, Incident, Series
from ingest.models.builds import BuildQuerySet
from sizetrack.model.limits import Headroom
from sizetrack.model.report import Size

DIMENSIONS = ["total", *Breakdown.Dimension.values]


@dataclass(frozen=True)
class Standing:
    series: Series
    headroom: list[Headroom]  # tightest first
    over_ceiling: bool
    incidents: list[int]  # open, and not merely found in history

    @property
    def previous(self) -> int | None:
        return self.series.recent[-2][0] if len(self.series.recent) > 1 else None

    @property
    def download_change(self) -> int | None:
        return self.change("download")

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
    has_builds = Exists(Build.objects.filter(series=OuterRef("pk")))
    return Series.objects.filter(has_builds).select_related("project", "latest").order_by("id")


def standings(all_series: Iterable[Series]) -> list[Standing]:
    """In a fixed number of queries, however long the history."""
    all_series = list(all_series)
    latest = []
    for series in all_series:
        if series.latest:
            series.latest.series = series
            latest.append(series.latest)
    rooms = headroom_of(latest)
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
    found = []
    for series in all_series:
        own = rooms[series.latest.pk] if series.latest else []
        shown = with_index_limit(series.latest, own) if series.latest else []
        found.append(
            Standing(
                series, shown, any(room.headroom_bytes < 0 for room in own), incidents[series.pk]
            )
        )
    return found


def between(builds: BuildQuerySet, since: date | None, until: date | None) -> BuildQuerySet:
    builds = builds.filter(day__gte=since) if since else builds
    return builds.filter(day__lte=until) if until else builds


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
