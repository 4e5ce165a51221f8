"""What a project's chart is asked to show."""

from dataclasses import dataclass, fields, replace
from datetime import date
from typing import Any

from frontend.queries.history import FileHistory
from frontend.queries.selection import Selection
from frontend.queries.series import DIMENSIONS
from ingest.models import Breakdown, Series
from sizetrack.model.quantities import Measure, Shown


@dataclass(frozen=True)
class View:
    size: Shown = "download"
    stack: str = "total"
    series: int | None = None  # the one to stack
    binary: str = ""
    since: date | None = None
    until: date | None = None
    first: str = ""  # like those days, for versions of releases
    last: str = ""
    outlines: bool = False  # and all other files that are not measured

    @classmethod
    def of(cls, query: dict[str, Any], selection: Selection) -> "View":
        """A footprint is stacked by package, and nothing else is."""
        values = {field.name: query[field.name] for field in fields(cls)}
        by_package = query["stack"] == Breakdown.Dimension.PACKAGE
        values["size"] = query["size"] or ("footprint" if by_package else "download")
        if values["size"] == "footprint":
            values["binary"] = ""
            values["stack"] = "total" if query["stack"] == "total" else Breakdown.Dimension.PACKAGE
        elif by_package or values["binary"]:
            values["stack"] = "total"
        if selection.is_nightly:
            values["first"] = values["last"] = ""
        view = cls(**values)
        if (
            view.is_stacked
            and view.bounds
            and all(s.pk != view.series for s in selection.available)
        ):
            there = FileHistory.of(selection.series).within(**view.bounds).series()
            found = [series for series in selection.series if series.pk in there]
            view = replace(view, series=max(found, key=_interest).pk) if found else view
        return view

    @property
    def measure(self) -> Measure:
        return "installed" if self.size == "installed" else "download"

    @property
    def dimensions(self) -> list[str]:
        is_footprint = self.size == "footprint"
        return [d for d in DIMENSIONS if d == "total" or (d == "package") == is_footprint]

    @property
    def is_stacked(self) -> bool:
        return self.stack != "total"

    @property
    def bounds(self) -> dict[str, Any]:
        """Those that are set."""
        names = ("since", "until", "first", "last")
        return {name: getattr(self, name) for name in names if getattr(self, name)}

    def shown(self, selection: Selection) -> list[Series]:
        if not self.is_stacked:
            return selection.series
        chosen = [series for series in selection.available if series.pk == self.series]
        return chosen or sorted(selection.series, key=_interest)[-1:]

    def history(self, selection: Selection) -> FileHistory:
        return FileHistory.of(self.shown(selection), not self.outlines).within(**self.bounds)


def _interest(series: Series) -> tuple[object, ...]:
    """Unless one is chosen: with GPU code, still built, of a long history, and large."""
    latest = series.latest
    has_gpu_code, size = bool(latest and latest.archs), latest and latest.installed_bytes
    return has_gpu_code, series.retired_at is None, len(series.recent), size or 0
