"""Everything that the project chart draws, in a fixed number of queries."""

from collections import Counter, defaultdict
from dataclasses import dataclass, fields
from datetime import date, timedelta
from typing import Any, Literal

from django.db.models import CharField, QuerySet
from django.db.models.fields.json import KeyTextTransform, KeyTransform
from django.db.models.functions import Cast
from msgspec import Struct

from frontend.colours import colour_of
from frontend.queries.sampling import sample_of
from frontend.queries.selection import Selection
from frontend.queries.series import between, breakdowns_of, standings
from ingest.models import Breakdown, Build, Hit, Series
from ingest.models.builds import BuildQuerySet
from sizetrack.archs import Arch
from sizetrack.quantities import Measure
from sizetrack.sources.order import version_key
from sizetrack.watch.rules import EVENT_KINDS
from sizetrack.watch.rules.forecast import RECENT_BUILDS, daily_rate

JUMP_KINDS = [name for name, kind in EVENT_KINDS.items() if kind.is_jump]

_MOST_LAYERS = 16
_FORECAST_DAYS = 45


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


class Line(Struct):
    """Columns of equal length. `x` holds days for nightlies, and versions for releases."""

    series: int
    label: str
    variant: str
    colour: str
    builds: list[int]
    x: list[str]
    y: list[int]
    forecast: list[tuple[str, int]] = []


class Layer(Struct, frozen=True):
    name: str
    colour: str
    y: list[int]


class Jump(Struct, frozen=True):
    series: int
    old: int
    new: int
    x: str
    y: int
    delta: int
    cause: str


class ChartLimit(Struct, frozen=True):
    title: str
    bytes: int


class Chart(Struct, frozen=True):
    """With `layers` there is one line, and the layers sum to it."""

    size: Measure
    axis: Literal["date", "version"]
    versions: list[str]
    lines: list[Line]
    layers: list[Layer]
    jumps: list[Jump]
    limits: list[ChartLimit]
    sampled: bool  # there were too many points: only some are here, with both sides of every jump


def stacked_series(selection: Selection, view: View) -> list[Series]:
    if view.stack == "total" or view.binary:
        return selection.series
    longest = sorted(selection.series, key=lambda series: len(series.recent))[-1:]
    return [series for series in selection.series if series.pk == view.series] or longest


def chart(selection: Selection, view: View) -> Chart:
    shown = stacked_series(selection, view)
    nightly = selection.value("channel") == Series.Channel.NIGHTLY
    builds = between(Build.objects.history().filter(series__in=shown), view.since, view.until)
    jumped = _jumped(shown)
    sample = sample_of(builds, shown, jumped, is_bounded=bool(view.since or view.until))
    if sample is not None:
        builds = between(Build.objects.history().filter(pk__in=sample), view.since, view.until)
    lines = {
        s.pk: Line(s.pk, selection.label(s), s.variant, colour_of(s.variant), [], [], [])
        for s in shown
    }
    for series, build, x, y in _points(builds, view, nightly):
        if y is not None:
            line = lines[series]
            line.builds.append(build)
            line.x.append(x)
            line.y.append(int(y))
    drawn = [line for line in lines.values() if line.builds]
    if nightly and not view.until and sample is None:
        for line in drawn:
            line.forecast = _forecast(line)
    stacked = view.stack != "total" and not view.binary and drawn
    return Chart(
        size=view.size,
        axis="date" if nightly else "version",
        versions=[] if nightly else sorted({x for line in drawn for x in line.x}, key=version_key),
        lines=drawn,
        layers=_layers(builds, drawn[0], view) if stacked else [],
        jumps=_jumps(drawn, jumped, view),
        limits=_limits(shown, view),
        sampled=sample is not None,
    )


def library_names(selection: Selection) -> list[str]:
    """The binaries that can be followed, largest first."""
    sizes: Counter[str] = Counter()
    for rows in breakdowns_of([s.latest for s in selection.series if s.latest], "binary").values():
        sizes.update({name: size for name, (size, _) in rows.items() if not name.startswith("[")})
    return [name for name, _ in sizes.most_common(40)]


def _points(builds: BuildQuerySet, view: View, nightly: bool) -> Any:
    """Days come as text, and a library's size is picked out in SQL: both save most of the time."""
    x = Cast("day", CharField()) if nightly else "version"
    y: Any = f"{view.size}_bytes"
    if view.binary:
        builds = builds.filter(breakdowns__dimension=Breakdown.Dimension.BINARY)
        sizes = KeyTransform(view.binary, "breakdowns__sizes")
        y = Cast(KeyTextTransform(str(Breakdown.COLUMNS[view.size]), sizes), CharField())
    return builds.order_by("series", "position", "id").values_list("series", "id", x, y)


def _forecast(line: Line) -> list[tuple[str, int]]:
    days = map(date.fromisoformat, line.x[-RECENT_BUILDS:])
    recent = list(zip(days, line.y[-RECENT_BUILDS:], strict=True))
    if not (rate := daily_rate(recent)):
        return []
    end = recent[-1][0] + timedelta(days=_FORECAST_DAYS)
    return [(line.x[-1], line.y[-1]), (end.isoformat(), round(line.y[-1] + rate * _FORECAST_DAYS))]


def _layers(builds: BuildQuerySet, line: Line, view: View) -> list[Layer]:
    rows = breakdowns_of(builds.order_by(), view.stack)
    column = Breakdown.COLUMNS[view.size]
    values: dict[str, list[int]] = defaultdict(lambda: [0] * len(line.builds))
    for index, build in enumerate(line.builds):
        for name, sizes in rows.get(build, {}).items():
            values[name][index] = sizes[column]
    ranked = sorted(values, key=lambda name: (-max(values[name]), name))
    names = [name for name in ranked[:_MOST_LAYERS] if max(values[name]) * 200 > max(line.y)]
    if view.stack == "arch":
        names.sort(key=lambda name: (not name.startswith("["), Arch.of(name)))
    layers = [Layer(name, colour_of(name), values[name]) for name in names]
    rest = [
        total - sum(parts)
        for total, *parts in zip(line.y, *(layer.y for layer in layers), strict=True)
    ]
    if any(rest):
        layers.append(Layer("[the rest]", colour_of("[the rest]"), rest))
    return layers


def _jumped(shown: list[Series]) -> QuerySet[Hit]:
    return Hit.objects.filter(series__in=shown, incident__kind__in=JUMP_KINDS).exclude(bad=None)


def _jumps(lines: list[Line], hits: QuerySet[Hit], view: View) -> list[Jump]:
    places = {
        line.series: (line, {build: i for i, build in enumerate(line.builds)}) for line in lines
    }
    causes: dict[tuple[int, int], str] = {}
    for series, build, cause, recovery, version in hits.order_by("id").values_list(
        "series", "bad", "cause", "recovered_by", "bad__version"
    ):
        if series not in places:
            continue
        text = cause.get(view.size, "")
        causes[series, build] = f"In the whole build: {text}" if view.binary and text else text
        causes.setdefault((series, recovery), f"It recovered from the jump in {version}.")
    jumps = []
    for (series, build), text in causes.items():
        line, index = places[series]
        if (at := index.get(build)) and (delta := line.y[at] - line.y[at - 1]):
            jumps.append(
                Jump(series, line.builds[at - 1], build, line.x[at], line.y[at], delta, text)
            )
    return jumps


def _limits(shown: list[Series], view: View) -> list[ChartLimit]:
    wanted: tuple[str, ...] = (view.size,)
    if view.binary:
        wanted = ("binary", "span") if view.size == "installed" else ()
    rooms = (room for standing in standings(shown) for room in standing.headroom)
    return sorted(
        {ChartLimit(r.title, r.limit_bytes) for r in rooms if r.applies_to in wanted},
        key=lambda limit: limit.bytes,
    )
