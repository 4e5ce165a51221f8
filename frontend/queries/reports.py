"""Builds by reference, and their reports and comparisons, of which the last few stay in memory."""

import re
from datetime import datetime
from functools import lru_cache

from django.db.models import F
from django.http import Http404

from frontend.queries.history import OUTLINE_PREFIX
from frontend.queries.turns import alone
from ingest.judging.causes import compare_builds
from ingest.models import Build, OutlinedFile
from ingest.storage.blobs import load_report
from sizetrack.errors import SizetrackError
from sizetrack.model.comparison import Comparison
from sizetrack.model.quantities import Shown
from sizetrack.model.report import Report

BUILD_REFERENCE = r"(?:latest-)?[0-9]{1,18}"
FILE_REFERENCE = r"(?:latest-|outline-)?[0-9]{1,18}"

Revision = tuple[Build, datetime | None, bool, str]


class NotMeasuredError(SizetrackError):
    pass


def find_build(reference: str) -> Build:
    """`17` is a build's id, and `latest-3` is the latest build of series 3."""
    builds = Build.objects.select_related("series__project", "source")
    build = None
    if re.fullmatch(BUILD_REFERENCE, reference):
        number = int(reference.removeprefix("latest-"))
        by_series = builds.filter(series=number, series__latest=F("pk"))
        build = (builds.filter(pk=number) if reference.isdigit() else by_series).first()
    if build is None:
        raise Http404(f"There is no build {reference[:40]}.")
    return build


def find_file(reference: str) -> Build | OutlinedFile:
    """`outline-5` is an outline, or its build once that is measured."""
    if not reference.startswith(OUTLINE_PREFIX):
        return find_build(reference)
    pk = reference.removeprefix(OUTLINE_PREFIX)
    outlines = OutlinedFile.objects.select_related("series__project", "build")
    if (outline := outlines.filter(pk=pk).first()) is None:
        raise Http404(f"There is no outline {pk}.")
    is_measured = outline.build and outline.build.state == Build.State.MEASURED
    return find_build(str(outline.build_id)) if is_measured else outline


def measured(build: Build) -> Build:
    if build.state != Build.State.MEASURED:
        raise NotMeasuredError(
            f"Build {build.pk} has no report: its state is {build.state}. {build.error}".strip()
        )
    return build


def report_of(build: Build) -> Report:
    with alone(build.pk):
        return _report(revision_of(build))


def comparison_of(
    old: Build, new: Build, binary: str = "", size: Shown | None = None
) -> Comparison:
    with alone((old.pk, new.pk)):
        return _comparison(revision_of(old), revision_of(new), binary, size)


def revision_of(build: Build) -> Revision:
    return measured(build), build.measured_at, build.has_detail, build.series.project.repository


@lru_cache(maxsize=3)
def _report(revision: Revision) -> Report:
    return load_report(revision[0])


@lru_cache(maxsize=64)
def _comparison(old: Revision, new: Revision, binary: str, size: Shown | None) -> Comparison:
    return compare_builds(old[0], new[0], binary, size)
