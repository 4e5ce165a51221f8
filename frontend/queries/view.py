"""What a project's chart is asked to show."""

from dataclasses import dataclass, fields
from datetime import date
from typing import Any

from django.db.models import QuerySet

from frontend.queries.selection import Selection
from frontend.queries.series import DIMENSIONS, between
from ingest.models import Breakdown, Build, OutlinedFile, Series
from ingest.models.builds import BuildQuerySet
from sizetrack.model.quantities import Measure, Shown


@dataclass(frozen=True)
class View:
    size: Shown = "download"
    stack: str = "total"
    series: int | None = None  # the one to stack
    binary: str = ""
    since: date | None = None
    until: date | None = None
    outlines: bool = False

    @classmethod
    def of(cls, query: dict[str, Any]) -> "View":
        """A footprint is stacked by package, and nothing else is."""
        values = {field.name: query[field.name] for field in fields(cls)}
        by_package = query["stack"] == Breakdown.Dimension.PACKAGE
        values["size"] = query["size"] or ("footprint" if by_package else "download")
        if values["size"] == "footprint":
            values["binary"] = ""
            values["stack"] = "total" if query["stack"] == "total" else Breakdown.Dimension.PACKAGE
        elif by_package:
            values["stack"] = "total"
        is_plain = values["stack"] == "total" and not values["binary"]
        values["outlines"] &= is_plain and values["size"] != "footprint"
        return cls(**values)

    @property
    def measure(self) -> Measure:
        return "installed" if self.size == "installed" else "download"

    @property
    def dimensions(self) -> list[str]:
        is_footprint = self.size == "footprint"
        return [d for d in DIMENSIONS if d == "total" or (d == "package") == is_footprint]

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

    def outlined(self, shown: list[Series]) -> QuerySet[OutlinedFile]:
        rows = OutlinedFile.objects.charted().filter(series__in=shown if self.outlines else [])
        return rows.filter(day__gte=self.since or date.min, day__lte=self.until or date.max)

    def has(self, day: date) -> bool:
        return (self.since or day) <= day <= (self.until or day)


def _interest(series: Series) -> tuple[int, int]:
    """Unless one is chosen, a long history is stacked, and of those the largest build."""
    return len(series.recent), (series.latest and series.latest.installed_bytes) or 0
