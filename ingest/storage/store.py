"""Write a measured build in one transaction, or delete one."""

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from ingest.models import Breakdown, Build, Project, Source
from ingest.storage import blobs
from ingest.storage.breakdowns import breakdowns
from ingest.storage.placing import refresh_series
from sizetrack.archs import in_order
from sizetrack.explain.gpus.coverage import archs_to_watch
from sizetrack.limits import quantities
from sizetrack.measure.report import Report
from sizetrack.text import clean


def save_report(build: Build, report: Report, parts: blobs.Parts) -> None:
    """Call in a transaction, with the build's series and place set."""
    sizes = quantities(report)
    build.judged = build.candidate or (build.judged and build.state == Build.State.MEASURED)
    build.state, build.error = Build.State.MEASURED, ""
    build.due_at = build.lease_until = None
    build.lease = build.stage = ""
    build.attempts, build.progress = 0, 0
    build.measured_at = timezone.now()
    build.sha256, build.analyser, build.commit = (
        report.sha256,
        report.analyser,
        clean(report.facts.commit)[:255],
    )
    build.download_bytes, build.installed_bytes = sizes["download"], sizes["installed"]
    build.binary_bytes, build.span_bytes = sizes["binary"], sizes["span"]
    build.archs = " ".join(in_order(report.gpu_archs))
    build.own_archs = " ".join(in_order(archs_to_watch(report)))
    build.has_detail = report.has_detail
    build.save()
    blobs.save(build, parts)
    build.breakdowns.all().delete()
    Breakdown.objects.bulk_create(
        Breakdown(build=build, dimension=name, sizes=rows)
        for name, rows in breakdowns(report).items()
    )
    if not build.candidate:
        refresh_series(build.series_id, build.position)


def delete_build(build: Build) -> None:
    """Its listed file stays marked as taken, so no poll brings it back."""
    with build.source.project.locked():
        drop_upload(build)
        build.delete()
        if not build.candidate:
            refresh_series(build.series_id, build.position)


def delete_source(source: Source) -> None:
    """Its builds go with it."""
    with source.project.locked():
        published = source.builds.filter(candidate=False)
        firsts = list(published.values_list("series").annotate(Min("position")).order_by())
        for build in source.builds.exclude(url="") if source.kind == Source.Kind.PUSH else ():
            drop_upload(build)
        source.delete()
        for series_id, position in firsts:
            refresh_series(series_id, position)


@transaction.atomic
def delete_project(project: Project) -> None:
    for source in project.sources.filter(kind=Source.Kind.PUSH):
        delete_source(source)
    project.delete()


def drop_upload(build: Build) -> None:
    if build.source.kind == Source.Kind.PUSH and (name := build.url):
        transaction.on_commit(lambda: default_storage.delete(name), robust=True)
        build.url = ""
