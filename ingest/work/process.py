"""One build from claim to stored report."""

import logging
from collections.abc import Callable
from pathlib import Path

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Q

from ingest.models import Build, Source
from ingest.models.builds import FROM_THE_END
from ingest.storage import blobs
from ingest.storage.placing import complete, request_review
from ingest.storage.rearranging import rearrange
from ingest.storage.room import says_no_room
from ingest.storage.store import delete_build, drop_upload, save_report
from ingest.work import leases, scratch
from ingest.work.fetch import fetch
from ingest.work.leases import Lease, LeaseLostError
from ingest.work.measurer import Measurer
from sizetrack.errors import FetchError, RetryableError, SizetrackError, UnreadableError
from sizetrack.measure.report import Report
from sizetrack.net.download import check_hash
from sizetrack.sizes import format_size
from sizetrack.text import clean

# Told of the build, the stage and its share done. It may raise to stop the work.
Watcher = Callable[[Build, str, float], None]

# Others may have changed these while the build was in hand.
_KEPT = (
    *("yanked", "judged", "overtaken_by", "series", "position", "flavour", "follows", "path"),
    *(
        "footprint_bytes",
        "after_skipped",
        "accepted_at",
        "accepted_by",
        "accepted_reason",
        "source",
    ),
)

log = logging.getLogger(__name__)


def process(lease: Lease, measurer: Measurer, watch: Watcher) -> bool:
    build = lease.build

    def report(stage: str, share: float) -> None:
        watch(build, stage, share)
        lease.report(stage, share)

    folder: Path | None = None
    try:
        folder = scratch.folder_for(build)
        measurer.start()
        report("downloading", 0)
        signatures = build.source.project.signatures
        with measurer.overlapping(build.filename, signatures) as arriving:
            path = fetch(build, folder, lambda share: report("downloading", share), arriving)
        found = measurer.measure(
            path, build.filename, signatures, folder / "report", lambda s: report("measuring", s)
        )
        check_hash(path, build.filename, build.published_hashes, found.sha256)
        report("storing", 1)
        _store(lease, found)
    except LeaseLostError:
        return True
    except (OperationalError, InterfaceError) as error:
        if says_no_room(str(error)):
            if folder:
                scratch.remove(folder)
            lease.postpone(f"The database has no room for {build.filename}.")
            return False
        raise  # the lease runs out, and the build is taken again
    except Exception as error:
        message, retry = _explain(error, build)
        if says_no_room(message):
            lease.postpone(message)
        else:
            lease.fail(message, retry)
        log.warning("%s", message)
        resumable = (
            isinstance(error, FetchError)
            and retry
            and not (folder and (folder / "report").exists())
        )
        if folder and not (resumable and build.attempts < leases.MOST_ATTEMPTS):
            scratch.remove(folder)
        return False
    except BaseException:
        lease.release()
        raise
    scratch.remove(folder)
    log.info(
        "Measured %s: %s to download, %s installed.",
        build.filename,
        *map(format_size, (found.download_bytes, found.installed_bytes)),
    )
    return True


def _explain(error: Exception, build: Build) -> tuple[str, bool]:
    """One sentence, and whether another try can help."""
    if isinstance(error, UnreadableError):
        # A download may have been cut short, or be an error page that is gone next time.
        return clean(str(error)), build.source.kind not in (Source.Kind.PUSH, Source.Kind.FOLDER)
    if isinstance(error, SizetrackError):
        return clean(str(error)), isinstance(error, RetryableError) and error.retry
    if isinstance(error, OSError):
        return f"The scratch disk cannot be used: {error.strerror}.", True
    log.exception("Unexpected error on build %d", build.pk)
    return (
        f"sizetrack failed on {build.filename} with {type(error).__name__}; see the worker's log.",
        True,
    )


def _store(lease: Lease, report: Report) -> None:
    build = lease.build
    if build.sha256 not in ("", report.sha256):
        raise SizetrackError(
            f"{build.filename} now has other bytes than the build that was stored."
        )
    leases.drop_dead_connection()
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
    _save(lease, report)
    if build.series_id in {series for _, series in elsewhere}:
        with project.locked():
            rearrange(project)


def _save(lease: Lease, report: Report) -> None:
    build = lease.build
    others = build.source.builds.exclude(pk=build.pk)
    parts = blobs.split(report)
    with transaction.atomic():
        if not lease.held.update(progress=1):  # also locks the row until the report is in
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
