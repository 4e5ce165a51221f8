"""The variants of one version, side by side."""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Literal

from msgspec import Struct

from frontend.queries.history import FileHistory, ListedFile, State
from frontend.queries.reports import comparison_of
from frontend.queries.selection import ALL, Selection, python_rank, select
from frontend.queries.series import breakdowns_of
from ingest.models import Build, OutlinedFile, Project, SeenFile, Series
from ingest.models.builds import FROM_THE_END
from sizetrack.model.quantities import Measure
from sizetrack.model.report import Size
from sizetrack.naming.filenames import parse_name
from sizetrack.naming.order import moment_of
from sizetrack.naming.variants import UNLABELLED

_MOST_STEPS = 11  # each is a whole comparison
_DIMENSIONS = ("binary", "arch", "component")


class VariantSizes(Struct, frozen=True):
    """One that is only outlined has no `build`, and no `sizes`."""

    build: int | None
    outline: int | None
    state: State
    label: str
    variant: str
    download_bytes: int
    installed_bytes: int
    sizes: dict[str, dict[str, Size]]  # by dimension, then by name


class VariantStep(Struct, frozen=True):
    old: int | str  # a build's id, or `outline-ID`
    new: int | str
    label: str
    summary: str


class MissingVariant(Struct, frozen=True):
    """It has no size in this version."""

    series: int
    label: str
    state: Literal["listed", "failed", "not tracked", "not built"]
    reason: str
    url: str = ""


class SideBySide(Struct, frozen=True):
    version: str
    versions: list[str]  # to choose from, newest first
    columns: list[VariantSizes]
    steps: list[VariantStep]  # the first few have a summary
    missing: list[MissingVariant]


def choose(
    project: Project, query: Mapping[str, Any], usual: str = ""
) -> tuple[Selection, str, list[str]]:
    """The series, their version, and all versions.

    Unless a Python is asked for, it is `usual`, or else the one with most of that version's files.
    """
    selection = select(project, {**query, "python": query["python"] or ALL}, query["variant"])
    history = FileHistory.of(selection.series)
    newest = history.beside(FROM_THE_END)
    version = query["version"] or (newest.version if newest else "")
    if not query["python"]:
        built = {file.series for file in history.where(version=version).files()}
        counts = Counter(series.python for series in selection.series if series.pk in built)
        if counts:
            selection = selection.for_python(
                max(counts, key=lambda p: (p == usual, counts[p], python_rank(p)))
            )
    return selection, version, history.versions()


def side_by_side(
    selection: Selection, version: str, versions: list[str], size: Measure
) -> SideBySide:
    files = {f.series: f for f in FileHistory.of(selection.series).where(version=version).files()}
    sized = [s for s in selection.series if s.pk in files and files[s.pk].shown is not None]
    ids = [files[series.pk].build for series in sized]
    builds = Build.objects.select_related("series__project").in_bulk(ids[: _MOST_STEPS + 1])
    rows = {dimension: breakdowns_of(ids, dimension) for dimension in _DIMENSIONS}
    columns = [_column(files[s.pk], selection.label(s), s.variant, rows) for s in sized]
    steps = []
    for first, second in pairwise(sized):
        old, new, summary = files[first.pk], files[second.pk], ""
        if old.build in builds and new.build in builds:
            summary = comparison_of(builds[old.build], builds[new.build], size=size).summary
        elif note := old.note or new.note:
            summary = f"This cannot be explained while a side is marked “{note}”."
        label = f"{selection.label(first)} → {selection.label(second)}"
        steps.append(VariantStep(old.reference, new.reference, label, summary))
    missing = [
        m
        for m in _missing(selection, files, version)
        if version in versions or m.state != "not built"
    ]
    return SideBySide(version, versions, columns, steps, missing)


def _column(
    file: ListedFile, label: str, variant: str, rows: dict[str, dict[int, dict[str, list[int]]]]
) -> VariantSizes:
    return VariantSizes(
        build=file.build or None,
        outline=file.outline or None,
        state=file.state,
        label=label,
        variant=variant,
        download_bytes=file.download_bytes or 0,
        installed_bytes=file.installed_bytes or 0,
        sizes={
            name: {k: Size(*v) for k, v in found[file.build].items()}
            for name, found in rows.items()
            if file.build
        },
    )


def _missing(
    selection: Selection, files: dict[int, ListedFile], version: str
) -> list[MissingVariant]:
    """A retired series is missed only in the versions of its own time."""
    absent = [series for series in selection.series if series.pk not in files]
    left_out = _left_out(absent, version) if absent and version else set()
    moment = min((moment_of(file.position) for file in files.values()), default="")
    found = []
    for series in selection.series:
        own, span = (series.pk, selection.label(series)), selection.spans[series.pk]
        if file := files.get(series.pk):
            if file.shown is None:
                state: Any = "failed" if file.state == "failed" else "listed"
                found.append(MissingVariant(*own, state, file.note, file.url))
        elif series.pk in left_out:
            reason = "published, but not tracked: it is out of the source's bounds, or was deleted"
            found.append(MissingVariant(*own, "not tracked", reason))
        elif not series.retired_at or span.first <= moment <= span.last:
            found.append(MissingVariant(*own, "not built", "not built"))
    return found


def _left_out(absent: list[Series], version: str) -> set[int]:
    """Those of which a source has listed this version."""
    seen = SeenFile.objects.filter(source__project=absent[0].project_id, path__contains=version)
    for known in (Build, OutlinedFile):
        seen = seen.exclude(
            path__in=known.objects.filter(
                version=version, source__project=absent[0].project_id
            ).values("path")
        )
    names = (parse_name(path) for path in seen.values_list("path", flat=True))
    keys = [name.series_key for name in names if name and name.version == version]
    return {
        series.pk
        for series in absent
        for key in keys
        if key["variant"] in (series.variant, UNLABELLED)
        and all(key[name] == getattr(series, name) for name in ("package", "python", "os", "cpu"))
    }
