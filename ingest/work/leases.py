"""Claims on builds. A worker holds a lease and renews it; one that dies just stops renewing."""

import os
import secrets
import socket
import time
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import Case, F, Q, QuerySet, Value, When
from django.utils import timezone

from ingest.models import Build, Project
from ingest.models.builds import FROM_THE_END, BuildQuerySet
from ingest.storage.placing import request_review

MOST_ATTEMPTS = 3

_REPORT_SECONDS = 1.0
KILLED = (
    f"The worker stopped without a word on each of {MOST_ATTEMPTS} tries; "
    "it was probably killed for lack of memory."
)


class LeaseLostError(Exception):
    """The build was deleted, or another worker has it now."""


class Lease:
    def __init__(self, build: Build) -> None:
        self.build = build
        self._renewed = time.monotonic()
        self._stage = ""

    @property
    def held(self) -> BuildQuerySet:
        return Build.objects.filter(pk=self.build.pk, lease=self.build.lease)

    def report(self, stage: str, share: float) -> None:
        """Record progress, which also renews the lease. Work goes on while the database is away."""
        interval = min(_REPORT_SECONDS, settings.LEASE_SECONDS / 5)
        if stage == self._stage and time.monotonic() - self._renewed < interval:
            return
        self._renewed, self._stage = time.monotonic(), stage
        try:
            if not self.held.update(stage=stage, progress=share, lease_until=_expiry()):
                raise LeaseLostError
        except (OperationalError, InterfaceError):
            connection.close()

    def release(self) -> None:
        """Give the build back untried."""
        self.held.update(**_unclaimed(Build.State.QUEUED), attempts=F("attempts") - 1)

    def postpone(self, message: str) -> None:
        """The machine is at fault and not the build, so the try does not count."""
        due_at = timezone.now() + timedelta(seconds=settings.RETRY_SECONDS)
        self.held.update(
            **_unclaimed(Build.State.FAILED),
            error=message,
            due_at=due_at,
            attempts=F("attempts") - 1,
        )
        request_review(self.build.series_id, FROM_THE_END)

    def fail(self, message: str, retry: bool) -> None:
        attempts = self.build.attempts
        delay = timedelta(seconds=settings.RETRY_SECONDS * attempts**2)
        due_at = timezone.now() + delay if retry and attempts < MOST_ATTEMPTS else None
        with transaction.atomic():
            self.held.update(**_unclaimed(Build.State.FAILED), error=message, due_at=due_at)
            request_review(self.build.series_id, FROM_THE_END)


def claimable(project: Project | None = None) -> BuildQuerySet:
    builds = Build.objects.due().filter(Q(lease_until=None) | Q(lease_until__lt=timezone.now()))
    return builds.filter(source__project=project) if project else builds


def claim(project: Project | None = None) -> Lease | None:
    """The next build: news before history, then in the order queued."""
    while pk := claimable(project).order_by("backfill", "id").values_list("pk", flat=True).first():
        token = f"{socket.gethostname()[:100]} {os.getpid()} {secrets.token_hex(8)}"
        # Counted before the work starts, so that a build that kills its worker cannot loop.
        claimed = (
            claimable()
            .filter(pk=pk)
            .update(
                lease=token,
                lease_until=_expiry(),
                attempts=F("attempts") + 1,
                state=_unless_measured(Build.State.RUNNING),
            )
        )
        build = (
            Build.objects.select_related("source__project", "series")
            .filter(pk=pk, lease=token)
            .first()
        )
        if claimed and build and build.attempts <= MOST_ATTEMPTS:
            return Lease(build)
        if build:
            Lease(build).fail(KILLED, retry=False)
    return None


def requeue(builds: QuerySet[Build]) -> int:
    """Try failed builds again, or measure stored ones again, which keep their report meanwhile."""
    idle = builds.filter(lease_until=None)
    return idle.update(
        due_at=timezone.now(), attempts=0, error="", state=_unless_measured(Build.State.QUEUED)
    )


def expire_dead_leases() -> None:
    """Leases of this machine's dead processes need not run their time."""
    if os.name != "posix":
        return
    mine = Build.objects.due().filter(lease__startswith=f"{socket.gethostname()[:100]} ")
    for token in mine.values_list("lease", flat=True):
        with suppress(PermissionError):
            try:
                os.kill(int(token.split()[-2]), 0)  # signal 0 only asks whether it exists
            except ProcessLookupError:
                mine.filter(lease=token).update(lease_until=timezone.now())


def drop_dead_connection() -> None:
    """Call after long work: the database may have been restarted meanwhile."""
    if not connection.in_atomic_block:
        connection.close_if_unusable_or_obsolete()


def _expiry() -> object:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)


def _unless_measured(state: str) -> Case:
    return Case(When(state=Build.State.MEASURED, then=F("state")), default=Value(state))


def _unclaimed(state: str) -> dict[str, object]:
    return {
        "state": _unless_measured(state),
        "lease": "",
        "lease_until": None,
        "stage": "",
        "progress": 0,
    }
