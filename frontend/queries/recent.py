"""Each series' newest files, beside its standing: the rows of the overview, and its badge."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from urllib.parse import urlencode

from django.db.models import Window
from django.db.models.functions import RowNumber
from django.urls import reverse

from frontend.queries.history import File, History
from frontend.queries.selection import facets_of
from frontend.queries.series import Standing, standings
from ingest.models import Series
from ingest.storage.placing import RECENT_POINTS
from sizetrack.model.grouping import grouped
from sizetrack.text import natural_key

_SERIES_AT_ONCE = 400


@dataclass(frozen=True)
class Recent:
    standing: Standing
    files: list[File]  # oldest first

    @property
    def series(self) -> Series:
        return self.standing.series

    @property
    def newest(self) -> File:
        return self.files[-1]

    @property
    def sized(self) -> File | None:
        """The newest whose sizes are known."""
        return next(iter(self._sized[-1:]), None)

    @property
    def previous(self) -> File | None:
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
    def _sized(self) -> list[File]:
        return [file for file in self.files if file.download_bytes is not None]


def chart_url(series: Series) -> str:
    query = urlencode(facets_of(series) | {"variant": series.variant})
    return f"{reverse('project', args=[series.project.name])}?{query}"


def recent_of(all_series: Iterable[Series]) -> list[Recent]:
    """Of those that have a file: live series first, and of those the ones that need attention."""
    all_series = sorted(all_series, key=lambda series: natural_key(series.label))
    files: dict[int, list[File]] = {}
    for at in range(0, len(all_series), _SERIES_AT_ONCE):
        files |= _newest_files(all_series[at : at + _SERIES_AT_ONCE])
    found = [Recent(s, files[s.series.pk]) for s in standings(all_series) if s.series.pk in files]
    found.sort(key=lambda row: row.newest.day[: len("2020-01")], reverse=True)
    return sorted(found, key=lambda row: row.urgency)


def _newest_files(all_series: Collection[Series]) -> dict[int, list[File]]:
    history = History.of(all_series)
    measured = [row[0] for series in all_series for row in series.recent]
    rank = Window(RowNumber(), partition_by="series", order_by=("-position", "-id"))
    others, outlines = (
        [*rows.annotate(rank=rank).filter(rank__lte=RECENT_POINTS).values_list("pk", flat=True)]
        for rows in (history.others, history.outlines)
    )
    files = history.only([*measured, *others], outlines).files()
    return {pk: own[-RECENT_POINTS:] for pk, own in grouped(files, lambda f: f.series).items()}
