"""Store the report of a claimed build, unless its bytes are known already."""

from django.db import transaction
from django.db.models import Q

from ingest.models import Build, Source
from ingest.models.builds import FROM_THE_END
from ingest.queues import Claim, drop_dead_connection
from ingest.storage import blobs
from ingest.storage.deleting import delete_build, drop_upload
from ingest.storage.placing import complete, request_review
from ingest.storage.rearranging import rearrange
from ingest.storage.store import save_report
from sizetrack.errors import SizetrackError
from sizetrack.model.report import Report

# Others may have changed these while the build was in hand.
_KEPT = (
    *("source", "series", "path", "position", "flavour", "follows", "overtaken_by", "yanked"),
    *(
        "judged",
        "after_skipped",
        "footprint_bytes",
        "accepted_at",
        "accepted_by",
        "accepted_reason",
    ),
)


class LeaseLostError(Exception):
    """The build was deleted, or another worker has it now."""


def store(claim: Claim[Build], report: Report) -> None:
    build = claim.row
    if build.sha256 not in ("", report.sha256):
        raise SizetrackError(
            f"{build.filename} now has other bytes than the build that was stored."
        )
    drop_dead_connection()
    others = build.source.builds.exclude(pk=build.pk)
    if not build.sha256 and others.last_hash_at(build.path) == report.sha256:
        delete_build(build)  # the listing changed, but the bytes did not
        return
    project = build.source.project
    namesakes = Build.objects.filter(
        series__in=project.series.filter(package=build.series.package),
        version=build.version,
        filename=build.filename,
    ).exclude(Q(source=build.source) | Q(source__kind=Source.Kind.PUSH) | Q(sha256=""))
    is_new_listing = not build.sha256 and build.source.kind != Source.Kind.PUSH
    elsewhere = set(namesakes.values_list("sha256", "series")) if is_new_listing else set()
    if report.sha256 in {sha256 for sha256, _ in elsewhere}:
        delete_build(build)  # a mirror of a file that another source gave
        return
    _save(claim, report)
    if build.series_id in {series for _, series in elsewhere}:
        with project.locked():
            rearrange(project)


def _save(claim: Claim[Build], report: Report) -> None:
    build = claim.row
    others = build.source.builds.exclude(pk=build.pk)
    parts = blobs.split(report)
    with transaction.atomic():
        if not claim.held.update(progress=1):  # also locks the row until the report is in
            raise LeaseLostError
        # Bytes that come back after others are a new build, and the old one gives up its path.
        for earlier in others.filter(path=build.path, sha256=report.sha256):
            others.filter(pk=earlier.pk).update(path=f"[{earlier.pk}]/{earlier.path}"[:600])
        build.refresh_from_db(fields=_KEPT)
        listed_in = build.series
        if build.state != Build.State.MEASURED:
            complete(build, report.facts)
        drop_upload(build)
        save_report(build, report, parts)
        if build.series != listed_in:  # a failure that waits there may be over now
            request_review(listed_in.pk, FROM_THE_END)
