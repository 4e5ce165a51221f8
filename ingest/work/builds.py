"""The queue of builds, and one build from its claim to its stored report."""

import logging
import time
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import Case, F, QuerySet, Value, When

from ingest.models import Build, Source
from ingest.models.builds import FROM_THE_END
from ingest.queues import Claim, Queue, afresh, explain
from ingest.storage.placing import request_review
from ingest.storage.room import says_no_room
from ingest.work import scratch
from ingest.work.fetch import fetch
from ingest.work.measurer import Measurer
from ingest.work.storing import LeaseLostError, store
from sizetrack.errors import FetchError, UnreadableError
from sizetrack.remote.net.download import check_hash
from sizetrack.sizes import format_size
from sizetrack.text import clean

# Told of the build, the stage and its share done. It may raise to stop the work.
Watcher = Callable[[Build, str, float], None]

# News comes before history.
BUILDS = Queue(
    lambda: Build.objects.select_related("source__project", "series").order_by("backfill", "id"),
    "source__project",
)
_REPORT_SECONDS = 1.0

log = logging.getLogger(__name__)


def requeue(builds: QuerySet[Build]) -> int:
    """Try failed builds again, or measure stored ones again, which keep their report meanwhile."""
    return builds.filter(lease_until=None).update(**afresh(), error="", **_idle(Build.State.QUEUED))


def process(claim: Claim[Build], measurer: Measurer, watch: Watcher) -> bool:
    build, report = claim.row, _Reporter(claim, watch)
    folder, path = scratch.folder_for(build), None
    try:
        claim.refuse_if_spent()
        scratch.take_over(build, folder)
        measurer.start()
        report("downloading", 0)
        path = fetch(build, folder, lambda share: report("downloading", share))
        signatures = build.source.project.signatures
        found = measurer.measure(path, build.filename, signatures, lambda s: report("measuring", s))
        check_hash(path, build.filename, build.published_hashes, found.sha256)
        report("storing", 1)
        store(claim, found)
    except LeaseLostError:
        return True
    except Exception as error:
        message, retry = _explain(error, build)
        broke_off = isinstance(error, FetchError) and path is None
        if not (broke_off and retry and claim.has_tries_left):
            scratch.remove(folder)
        _fail(claim, message, retry)
        return False
    except BaseException:
        claim.release(**_idle(Build.State.QUEUED))
        raise
    scratch.remove(folder)
    sizes = map(format_size, (found.download_bytes, found.installed_bytes))
    log.info("Measured %s: %s to download, %s installed.", build.filename, *sizes)
    return True


class _Reporter:
    """Records progress, which also renews the lease. Work goes on while the database is away."""

    def __init__(self, claim: Claim[Build], watch: Watcher) -> None:
        self._claim, self._watch = claim, watch
        self._stage, self._recorded = "", 0.0

    def __call__(self, stage: str, share: float) -> None:
        self._watch(self._claim.row, stage, share)
        interval = min(_REPORT_SECONDS, settings.LEASE_SECONDS / 5)
        if stage == self._stage and time.monotonic() - self._recorded < interval:
            return
        self._stage, self._recorded = stage, time.monotonic()
        state = _unless_measured(Build.State.RUNNING)
        try:
            if not self._claim.renew(state=state, stage=stage, progress=share):
                raise LeaseLostError
        except (OperationalError, InterfaceError):
            connection.close()


def _explain(error: Exception, build: Build) -> tuple[str, bool]:
    if isinstance(error, OperationalError | InterfaceError):
        if not says_no_room(str(error)):
            raise error  # the lease runs out, and the build is taken again
        return f"There is not enough room in the database for {build.filename}.", True
    if isinstance(error, UnreadableError):
        # A download may have been cut short, or be an error page that is gone next time.
        return clean(str(error)), build.source.kind not in (Source.Kind.PUSH, Source.Kind.FOLDER)
    if isinstance(error, OSError):
        return f"The scratch disk cannot be used: {error.strerror}.", True
    return explain(error, build.filename)


@transaction.atomic
def _fail(claim: Claim[Build], message: str, retry: bool) -> None:
    log.warning("%s", message)
    if says_no_room(message):
        claim.release(settings.RETRY_SECONDS, error=message, **_idle(Build.State.FAILED))
    else:
        claim.fail(message, retry, **_idle(Build.State.FAILED))
    request_review(claim.row.series_id, FROM_THE_END)


def _idle(state: str) -> dict[str, Any]:
    return {"state": _unless_measured(state), "stage": "", "progress": 0}


def _unless_measured(state: str) -> Case:
    return Case(When(state=Build.State.MEASURED, then=F("state")), default=Value(state))
