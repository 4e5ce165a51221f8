"""Reports and comparisons of builds, of which the last few stay in memory."""

from datetime import datetime
from functools import lru_cache

from frontend.queries.turns import alone
from ingest.judging.causes import compare_builds
from ingest.models import Build
from ingest.storage.blobs import load_report
from sizetrack.errors import SizetrackError
from sizetrack.model.comparison import Comparison
from sizetrack.model.quantities import Shown
from sizetrack.model.report import Report

Revision = tuple[Build, datetime | None, bool, str]


class NotMeasuredError(SizetrackError):
    pass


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
