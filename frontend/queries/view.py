"""What a project's chart is asked to show."""

from dataclasses import dataclass, fields
from datetime import date
from typing import Any

from frontend.queries.selection import Selection
from frontend.queries.series import between
from ingest.models import Build, Series
from ingest.models.builds import BuildQuerySet
from sizetrack.quantities import Measure


@dataclass(frozen=True)
class View:
    size: Measure = "download"
    stack: str = "total"
    series: int | None = None  # the one to stack
    binary: str = ""
    since: date | None = None
    until: date | None = None

    @classmethod
    def of(cls, query: dict[str, Any]) -> "View":
        return cls(**{field.name: query[field.name] for field in fields(cls)})

    @property
    def is_stacked(self) -> bool:
        return self.stack != "total" and not self.binary

    def shown(self, selection: Selection) -> list[Series]:
        if not self.is_stacked:
            return selection.series
        chosen = [series for series in selection.series if series.pk == self.series]
        return chosen or sorted(selection.series, key=_interest)[-1:]

    def builds(self, **conditions: object) -> BuildQuerySet:
        return between(Build.objects.history().filter(**conditions), self.since, self.until)

    def has(self, day: date) -> bool:
        return (self.since or day) <= day <= (self.until or day)


def _interest(series: Series) -> tuple[int, int]:
    """Unless one is chosen, a long history is stacked, and of those the largest build."""
    return len(series.recent), (series.latest and series.latest.installed_bytes) or 0
