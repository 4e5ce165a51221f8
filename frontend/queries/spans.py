"""From when to when each series has files."""

from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from django.db.models import Max, Min

from frontend.queries.history import FileHistory
from ingest.models import Series
from sizetrack.naming.order import moment_of


class Span(NamedTuple):
    first: str  # moments
    last: str
    last_day: date


def spans_of(all_series: Collection[Series], only_measured: bool = False) -> dict[int, Span]:
    """For those that have a file. They come with their `latest`."""
    spans: dict[int, Span] = {}

    def extend(pk: int, first: str, last: str, day: date) -> None:
        new = Span(moment_of(first), moment_of(last), day)
        old = spans.get(pk, new)
        spans[pk] = Span(min(old.first, new.first), max(old.last, new.last), max(old.last_day, day))

    for series in all_series:
        if latest := series.latest:
            extend(series.pk, series.first_position, latest.position, latest.day)
    history = FileHistory.of(all_series, only_measured)
    for rows in (history.others, history.outlines):
        for row in rows.values_list("series").annotate(
            Min("position"), Max("position"), Max("day")
        ):
            extend(*row)
    return spans
