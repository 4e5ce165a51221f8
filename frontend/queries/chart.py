"""Everything that the project chart draws, in a fixed number of queries."""

from datetime import date, timedelta
from typing import Literal

from msgspec import Struct

from frontend.queries.history import ListedFile, State
from frontend.queries.jumps import Jump, jumps_of
from frontend.queries.layers import Layer, layers_of
from frontend.queries.plotted import plotted
from frontend.queries.sampling import sample_of
from frontend.queries.selection import Selection
from frontend.queries.series import rooms_of
from frontend.queries.view import View
from ingest.models import Series
from sizetrack.model.grouping import grouped
from sizetrack.model.quantities import Shown
from sizetrack.naming.order import version_key
from sizetrack.watch.points import Gauge
from sizetrack.watch.rules.forecast import RECENT_BUILDS, daily_rate

_FORECAST_DAYS = 45


class Line(Struct):
    """Columns of equal length. `x` holds days for nightlies, and versions for releases.

    `outlines` and `states` are empty if all its files are measured. Otherwise each point has its
    id in `outlines` or in `builds`, and 0 in the other. `y` is null where the size is not known.
    """

    series: int
    label: str
    variant: str
    colour: str
    builds: list[int]
    x: list[str]
    y: list[int | None]
    forecast: list[tuple[str, int]] = []
    outlines: list[int] = []
    states: list[State] = []


class ChartLimit(Struct, frozen=True):
    title: str
    bytes: int


class Chart(Struct, frozen=True):
    """With `layers` there is one line, and the layers sum to it."""

    size: Shown
    axis: Literal["date", "version"]
    versions: list[str]
    lines: list[Line]
    layers: list[Layer]
    jumps: list[Jump]
    limits: list[ChartLimit]
    sampled: bool  # there were too many points: only some are here, with both sides of every jump


def chart(selection: Selection, view: View) -> Chart:
    shown, history, nightly = view.shown(selection), view.history(selection), selection.is_nightly
    every, steps = plotted(selection, view)
    files, sampled = (
        sample_of(history, shown, steps, view) if every is None else every,
        every is None,
    )
    if not view.outlines:
        files = [file for file in files if file.shown is not None]
    by_series = grouped(files, lambda file: file.series)
    lines = [
        _line(series, selection, own)
        for series in shown
        if (own := by_series.get(series.pk)) and any(file.shown != 0 for file in own)
    ]
    if nightly and not (view.until or sampled):
        for line in lines:
            line.forecast = _forecast(line)
    drawn = {line.series for line in lines}
    return Chart(
        size=view.size,
        axis="date" if nightly else "version",
        versions=[] if nightly else sorted({x for line in lines for x in line.x}, key=version_key),
        lines=lines,
        layers=layers_of(history, files, view) if view.is_stacked and lines else [],
        jumps=[jump for jump in jumps_of(steps, view, nightly)[::-1] if jump.series in drawn],
        limits=_limits(shown, view),
        sampled=sampled,
    )


def _line(series: Series, selection: Selection, files: list[ListedFile]) -> Line:
    line = Line(
        series=series.pk,
        label=selection.label(series),
        variant=series.variant,
        colour=selection.colours[series.variant],
        builds=[file.build for file in files],
        x=[file.day if selection.is_nightly else file.version for file in files],
        y=[file.shown for file in files],
    )
    if any(file.state != "measured" for file in files):
        line.outlines, line.states = [f.outline for f in files], [f.state for f in files]
    return line


def _forecast(line: Line) -> list[tuple[str, int]]:
    known = [(x, y) for x, y in zip(line.x, line.y, strict=True) if y is not None][-RECENT_BUILDS:]
    if not (rate := daily_rate([(date.fromisoformat(x), y) for x, y in known])):
        return []
    day, size = known[-1]
    end = date.fromisoformat(day) + timedelta(days=_FORECAST_DAYS)
    return [(day, size), (end.isoformat(), round(size + rate * _FORECAST_DAYS))]


def _limits(shown: list[Series], view: View) -> list[ChartLimit]:
    wanted: tuple[str, ...] = (view.size,)
    if view.binary:
        wanted = ("binary", "span") if view.size == "installed" else ()
    rooms = (
        room
        for own in rooms_of(shown).values()
        for room in own.shown
        if not room.binary or Gauge("binary", room.binary).matches(view.binary)
    )
    return sorted(
        {ChartLimit(r.title, r.limit_bytes) for r in rooms if r.applies_to in wanted},
        key=lambda limit: limit.bytes,
    )
