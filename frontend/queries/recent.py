"""Each series' newest files, beside its standing: the rows of the overview, and its badge."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.db.models import Max, QuerySet, Window
from django.db.models.functions import RowNumber
from django.urls import reverse

from frontend.queries.history import FileHistory, ListedFile
from frontend.queries.selection import facets_of
from frontend.queries.series import Standing, standings
from ingest.models import Series
from ingest.storage.placing import RECENT_POINTS
from sizetrack.model.grouping import chunks, grouped
from sizetrack.naming.order import moment_of
from sizetrack.text import natural_key

_SERIES_AT_ONCE = 400


@dataclass(frozen=True)
class Recent:
    standing: Standing
    files: list[ListedFile]  # oldest first; at least the newest, and the last two that have sizes
    trend: list[int]  # download sizes

    @property
    def series(self) -> Series:
        return self.standing.series

    @property
    def newest(self) -> ListedFile:
        return self.files[-1]

    @property
    def sized(self) -> ListedFile | None:
        """The newest whose sizes are known."""
        return next(iter(self._sized[-1:]), None)

    @property
    def previous(self) -> ListedFile | None:
        return next(iter(self._sized[-2:-1]), None)

    @property
    def change(self) -> int | None:
        sizes = [file.download_bytes or 0 for file in self._sized[-2:]]
        return sizes[1] - sizes[0] if len(sizes) > 1 else None

    @property
    def urgency(self) -> tuple[bool, bool, bool]:
        """The lowest comes first."""
        is_retired = self.series.retired_at is not None
        return is_retired, not self.standing.over_ceiling, not self.standing.incidents

    @property
    def chart_url(self) -> str:
        return chart_url(self.series)

    @property
    def _sized(self) -> list[ListedFile]:
        return [file for file in self.files if file.download_bytes is not None]


def chart_url(series: Series) -> str:
    query = urlencode(facets_of(series) | {"variant": series.variant})
    return f"{reverse('project', args=[series.project.name])}?{query}"


def recent_of(all_series: Iterable[Series]) -> list[Recent]:
    """Of those that have a file: live series first, and of those the ones that need attention."""
    all_series = sorted(all_series, key=lambda series: natural_key(series.label))
    found = [
        row for some in chunks(all_series, _SERIES_AT_ONCE) for row in _recent(standings(some))
    ]
    found.sort(key=lambda row: _freshness(row.newest), reverse=True)
    return sorted(found, key=lambda row: row.urgency)


def _freshness(file: ListedFile) -> tuple[str, str]:
    """The files of one release may be uploaded days apart."""
    return file.day[: len("2020-01")], moment_of(file.position)


def _recent(rows: list[Standing]) -> Iterator[Recent]:
    """A series keeps the sizes of its recent builds. They do, unless outlines lie among them."""
    kept = {row.series.pk: row.series.recent for row in rows}
    history = FileHistory.of(kept)
    eldest = [recent[0][0] for recent in kept.values() if len(recent) == RECENT_POINTS]
    floors = dict(history.measured.filter(pk__in=eldest).values_list("series", "position"))
    last_outlines = history.outlines.values_list("series").annotate(last=Max("position"))
    mixed = {pk for pk, last in last_outlines if last >= floors.get(pk, "")}
    builds = [
        each[0] for pk, recent in kept.items() for each in (recent if pk in mixed else recent[-2:])
    ]
    outlines = _newest(history.outlines.filter(series__in=mixed), RECENT_POINTS)
    files = history.only([*builds, *_newest(history.others, 1)], outlines).files()
    by_series = grouped(files, lambda file: file.series)
    for row in (row for row in rows if row.series.pk in by_series):
        own, trend = by_series[row.series.pk], [each[1] for each in row.series.recent]
        if row.series.pk in mixed:
            trend = [file.download_bytes for file in own if file.download_bytes is not None]
        yield Recent(row, own, trend[-RECENT_POINTS:])


def _newest(rows: QuerySet[Any], count: int) -> list[int]:
    """Of each series."""
    rank = Window(RowNumber(), partition_by="series", order_by=("-position", "-id"))
    return [*rows.annotate(rank=rank).filter(rank__lte=count).values_list("pk", flat=True)]
