"""Everything that the project chart draws, in a fixed number of queries."""

from collections import defaultdict
from datetime import date, timedelta
from typing import Any, Literal

from django.db.models import CharField
from django.db.models.functions import Cast
from msgspec import Struct

from frontend.brackets import MEANINGS
from frontend.colours import colours_of
from frontend.queries.jumps import Jump, jumps_of, marked_steps
from frontend.queries.libraries import with_size
from frontend.queries.sampling import MOST_POINTS, sample_of
from frontend.queries.selection import Selection
from frontend.queries.series import breakdowns_of, standings
from frontend.queries.view import View
from ingest.models import Breakdown, Series
from ingest.models.builds import BuildQuerySet
from sizetrack.model.archs import Arch
from sizetrack.model.paths import short_names
from sizetrack.model.quantities import Shown
from sizetrack.naming.order import version_key
from sizetrack.watch.rules.forecast import RECENT_BUILDS, daily_rate

_MOST_LAYERS = 16
_FORECAST_DAYS = 45


class Line(Struct):
    """Columns of equal length. `x` holds days for nightlies, and versions for releases.

    `outlines` is empty if the line has none. Otherwise each point has its id in it or in `builds`,
    and 0 in the other.
    """

    series: int
    label: str
    variant: str
    colour: str
    builds: list[int]
    x: list[str]
    y: list[int]
    forecast: list[tuple[str, int]] = []
    outlines: list[int] = []


class Layer(Struct, frozen=True):
    name: str
    colour: str
    y: list[int]
    label: str = ""  # short, and unlike the other layers'
    meaning: str = ""  # of a name in brackets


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
    shown = view.shown(selection)
    nightly = selection.value("channel") == Series.Channel.NIGHTLY
    builds = view.builds(series__in=shown)
    jumps = jumps_of(marked_steps(shown, view), view)
    sample = sample_of(builds, shown, jumps, is_bounded=bool(view.since or view.until))
    if sample is not None:
        builds = view.builds(pk__in=sample)
    lines = {
        s.pk: Line(s.pk, selection.label(s), s.variant, selection.colours[s.variant], [], [], [])
        for s in shown
    }
    axis = Cast("day", CharField()) if nightly else "version"  # making dates takes most of the time
    points = with_size(builds, view).order_by("series", "position", "id")
    for series, build, x, y in points.values_list("series", "id", axis, "shown"):
        if y is not None:
            line = lines[series]
            line.builds.append(build)
            line.x.append(x)
            line.y.append(y)
    if view.outlines and sample is None:
        _add_outlines(lines, builds, view.outlined(shown), axis, view)
    drawn = [line for line in lines.values() if any(line.y)]
    if nightly and not view.until and sample is None:
        for line in drawn:
            line.forecast = _forecast(line)
    drawn_series = {line.series for line in drawn}
    stacked = drawn[0] if view.is_stacked and drawn else None
    return Chart(
        size=view.size,
        axis="date" if nightly else "version",
        versions=[] if nightly else sorted({x for line in drawn for x in line.x}, key=version_key),
        lines=drawn,
        layers=layers_of(builds, dict(zip(stacked.builds, stacked.y, strict=True)), view)
        if stacked
        else [],
        jumps=[jump for jump in reversed(jumps) if jump.series in drawn_series],
        limits=_limits(shown, view),
        sampled=sample is not None,
    )


def _add_outlines(
    lines: dict[int, Line], builds: BuildQuerySet, outlines: Any, axis: Any, view: View
) -> None:
    added = defaultdict(list)
    newest = outlines.order_by("-position")[:MOST_POINTS]
    for series, position, *point in newest.values_list(
        "series", "position", "id", axis, f"{view.size}_bytes"
    ):
        added[series].append((position, 0, *point))
    positions = dict(builds.filter(series__in=added).values_list("id", "position"))
    for series, points in added.items():
        line = lines[series]
        measured = zip(line.builds, line.x, line.y, strict=True)
        points += [(positions[pk], pk, 0, x, y) for pk, x, y in measured]
        _, line.builds, line.outlines, line.x, line.y = map(list, zip(*sorted(points), strict=True))


def _forecast(line: Line) -> list[tuple[str, int]]:
    days = map(date.fromisoformat, line.x[-RECENT_BUILDS:])
    recent = list(zip(days, line.y[-RECENT_BUILDS:], strict=True))
    if not (rate := daily_rate(recent)):
        return []
    end = recent[-1][0] + timedelta(days=_FORECAST_DAYS)
    return [(line.x[-1], line.y[-1]), (end.isoformat(), round(line.y[-1] + rate * _FORECAST_DAYS))]


def layers_of(builds: BuildQuerySet, totals: dict[int, int], view: View) -> list[Layer]:
    """`totals` has each build's size, in the order that the layers should have."""
    rows = breakdowns_of(builds.order_by(), view.stack)
    column = Breakdown.COLUMNS[view.measure]
    values: dict[str, list[int]] = defaultdict(lambda: [0] * len(totals))
    for index, build in enumerate(totals):
        for name, sizes in rows.get(build, {}).items():
            values[name][index] = sizes[column]
    ranked = sorted(values, key=lambda name: (-max(values[name]), name))
    names = [n for n in ranked[:_MOST_LAYERS] if max(values[n]) * 200 > max(totals.values())]
    if view.stack == "arch":
        names.sort(key=lambda name: (not name.startswith("["), Arch.of(name)))
    columns = zip(totals.values(), *(values[name] for name in names), strict=True)
    values["[the rest]"] = [total - sum(parts) for total, *parts in columns]
    if any(values["[the rest]"]):
        names.append("[the rest]")
    colours, labels = colours_of(names), short_names(names)
    return [Layer(n, colours[n], values[n], labels[n], MEANINGS.get(n, "")) for n in names]


def _limits(shown: list[Series], view: View) -> list[ChartLimit]:
    wanted: tuple[str, ...] = (view.size,)
    if view.binary:
        wanted = ("binary", "span") if view.size == "installed" else ()
    rooms = (room for standing in standings(shown) for room in standing.headroom)
    return sorted(
        {ChartLimit(r.title, r.limit_bytes) for r in rooms if r.applies_to in wanted},
        key=lambda limit: limit.bytes,
    )
