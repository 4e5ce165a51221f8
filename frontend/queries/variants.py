"""The variants of one version, side by side."""

from itertools import pairwise

from django.db.models import Max
from msgspec import Struct

from frontend.queries.reports import comparison_of
from frontend.queries.selection import Selection
from frontend.queries.series import breakdowns_of
from ingest.models import Build, Series
from sizetrack.model.quantities import Measure
from sizetrack.model.report import Size

_MOST_VERSIONS = 120
_MOST_STEPS = 11  # each is a whole comparison
_REASONS = {
    "queued": "waiting to be measured",
    "running": "being measured",
    "failed": "it could not be measured",
}


class VariantSizes(Struct, frozen=True):
    build: int
    label: str
    variant: str
    download_bytes: int
    installed_bytes: int
    sizes: dict[str, dict[str, Size]]  # by dimension, then by name


class VariantStep(Struct, frozen=True):
    old: int
    new: int
    label: str
    summary: str


class MissingVariant(Struct, frozen=True):
    series: int
    label: str
    reason: str


class SideBySide(Struct, frozen=True):
    version: str
    versions: list[str]  # the newest, to choose from
    columns: list[VariantSizes]
    steps: list[VariantStep]  # the first few have a summary
    missing: list[MissingVariant]


def _floor(selection: Selection) -> str:
    """The position from which one long series alone has enough versions to choose from."""
    longest = max(selection.series, key=lambda s: (len(s.recent), s.track.latest), default=None)
    positions = Build.objects.history().filter(series=longest).reverse()
    return positions.values_list("position", flat=True)[_MOST_VERSIONS:].first() or ""


def side_by_side(selection: Selection, version: str, size: Measure) -> SideBySide:
    history = Build.objects.history().filter(series__in=selection.series)
    recent = history.filter(position__gte=_floor(selection))
    newest = recent.values("version").annotate(last=Max("position")).order_by("-last")
    versions = [row["version"] for row in newest[:_MOST_VERSIONS]]
    version = version or next(iter(versions), "")
    by_series = {
        b.series_id: b for b in history.filter(version=version).select_related("series__project")
    }
    builds = [by_series[s.pk] for s in selection.series if s.pk in by_series]
    rows = {
        dimension: breakdowns_of(builds, dimension) for dimension in ("binary", "arch", "component")
    }
    columns = [
        VariantSizes(
            build.pk,
            selection.label(build.series),
            build.series.variant,
            build.sizes["download"],
            build.sizes["installed"],
            {
                name: {k: Size(*v) for k, v in sorted(found[build.pk].items())}
                for name, found in rows.items()
            },
        )
        for build in builds
    ]
    steps: list[VariantStep] = []
    for (old, a), (new, b) in pairwise(zip(builds, columns, strict=True)):
        summary = comparison_of(old, new, size=size).summary if len(steps) < _MOST_STEPS else ""
        steps.append(VariantStep(old.pk, new.pk, f"{a.label} → {b.label}", summary))
    absent = [series for series in selection.series if series.pk not in by_series]
    return SideBySide(version, versions, columns, steps, _missing(selection, absent, version))


def _missing(selection: Selection, absent: list[Series], version: str) -> list[MissingVariant]:
    unmeasured = Build.objects.filter(series__in=absent, version=version, candidate=False)
    states = dict(unmeasured.values_list("series", "state"))
    return [
        MissingVariant(
            series.pk,
            selection.label(series),
            _REASONS.get(states.get(series.pk, ""), f"its latest is {series.latest.version}"),
        )
        for series in absent
        if series.latest and not series.retired_at
    ]
