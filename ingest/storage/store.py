"""Write a measured build in one transaction."""

from django.utils import timezone

from ingest.models import Breakdown, Build
from ingest.storage import blobs
from ingest.storage.breakdowns import breakdowns
from ingest.storage.footprints import request_footprints
from ingest.storage.placing import refresh_series
from sizetrack.model.archs import in_order
from sizetrack.model.gpus.coverage import archs_to_watch
from sizetrack.model.gpus.gaps import Gaps, write_gaps
from sizetrack.model.limits import quantities
from sizetrack.model.report import Report
from sizetrack.text import clean


def save_report(build: Build, report: Report, parts: blobs.Parts) -> None:
    """Call in a transaction, with the build's series and place set."""
    sizes = quantities(report)
    build.judged = build.candidate or (build.judged and build.state == Build.State.MEASURED)
    if build.state != Build.State.MEASURED:  # whoever accepted it had not seen what it holds
        build.accepted_at, build.accepted_by, build.accepted_reason = None, "", ""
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
    build.gaps = write_gaps(Gaps.of(report))
    build.has_detail = report.has_detail
    build.save()
    blobs.save(build, parts)
    build.breakdowns.exclude(dimension=Breakdown.Dimension.PACKAGE).delete()
    Breakdown.objects.bulk_create(
        Breakdown(build=build, dimension=name, sizes=rows)
        for name, rows in breakdowns(report).items()
    )
    if not build.candidate:
        refresh_series(build.series_id, build.position)
    if build.source.footprints:
        request_footprints(Build.objects.filter(pk=build.pk))
