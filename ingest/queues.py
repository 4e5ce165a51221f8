"""The database is the record of work. This is how any of it is claimed, retried and given up.

A worker holds a lease on a row, and one that dies just lets it run out. A try is counted before
the work starts, so that work which kills its worker cannot loop.
"""

import logging
import os
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Generic, TypeVar

from django.conf import settings
from django.db import connection
from django.db.models import Case, DateTimeField, F, Q, QuerySet, Value, When
from django.db.models.functions import Greatest
from django.utils import timezone

from ingest.models import Project
from ingest.models.queued import QueuedRow
from sizetrack.errors import RetryableError, SizetrackError
from sizetrack.text import clean

R = TypeVar("R", bound=QueuedRow)

_UNCLAIMED = {"lease": "", "lease_until": None}
_MOST_DOUBLINGS = 16

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Queue(Generic[R]):
    rows: Callable[[], QuerySet[R]]  # those that may be worked on, the most urgent first
    project: str  # the way from a row to its project
    most_attempts: int | None = 3
    # The seconds before a second try, which then double, and the most that they come to.
    pauses: Callable[[], tuple[float, float]] = lambda: (settings.RETRY_SECONDS, 86_400)
    least_lease: float = 0  # seconds, for work that cannot renew its lease

    def of(self, project: Project | None) -> QuerySet[R]:
        return self.rows().filter(**{self.project: project}) if project else self.rows()

    def due(self, project: Project | None = None) -> QuerySet[R]:
        """Waiting for a worker, or in a worker's hands."""
        return self.of(project).filter(due_at__lte=timezone.now())

    def claimable(self, project: Project | None = None) -> QuerySet[R]:
        return self.due(project).filter(_is_free())

    def claim(self, project: Project | None = None, most: int = 1, **only: Any) -> list["Claim[R]"]:
        """Of several workers, one gets each row. Empty if nothing is left."""
        wanted = self.claimable(project).filter(**only)
        while ids := list(wanted.values_list("pk", flat=True)[:most]):
            token = f"{_host()} {os.getpid()} {secrets.token_hex(8)}"
            # With no join, the database checks these conditions again once it has a row's lock.
            free = wanted.model._default_manager.filter(
                _is_free(), pk__in=ids, due_at__lte=timezone.now()
            )
            if free.update(lease=token, lease_until=self.expiry(), attempts=F("attempts") + 1):
                return [Claim(self, row) for row in self.rows().filter(pk__in=ids, lease=token)]
        return []

    def expiry(self) -> datetime:
        return _after(max(settings.LEASE_SECONDS, self.least_lease))

    def hurry(self, project: Project) -> None:
        """What waits for another try gets it now."""
        self.of(project).filter(due_at__gt=timezone.now()).update(due_at=timezone.now())

    def expire_dead_leases(self) -> None:
        """Leases of this machine's dead processes need not run their time."""
        mine = self.due().filter(lease__startswith=f"{_host()} ", lease_until__gt=timezone.now())
        for token in set(mine.values_list("lease", flat=True)) if os.name == "posix" else ():
            with suppress(PermissionError):
                try:
                    os.kill(int(token.split()[-2]), 0)  # signal 0 only asks whether it exists
                except ProcessLookupError:
                    mine.filter(lease=token).update(lease_until=timezone.now())


@dataclass(frozen=True)
class Claim(Generic[R]):
    """Each ending may set further `columns` of the row."""

    queue: Queue[R]
    row: R

    @property
    def held(self) -> QuerySet[R]:
        """Empty once the row is deleted, or another worker has it."""
        return self._stored.filter(lease=self.row.lease)

    @property
    def has_tries_left(self) -> bool:
        return self.queue.most_attempts is None or self.row.attempts < self.queue.most_attempts

    def refuse_if_spent(self) -> None:
        if (most := self.queue.most_attempts) and self.row.attempts > most:
            raise RetryableError(
                f"The worker stopped without a word on each of {most} tries; "
                "it was probably killed for lack of memory.",
                retry=False,
            )

    def renew(self, **columns: Any) -> bool:
        return bool(self.held.update(lease_until=self.queue.expiry(), **columns))

    def finish(self, again_in: float | None = None, **columns: Any) -> None:
        """Work that is done counts, even if it outlasted its lease."""
        done = {"attempts": 0, "error": "", "due_at": self._next(again_in)}
        self._stored.update(**_UNCLAIMED | done | columns)

    def fail(self, error: str, retry: bool, pause: float = 0, **columns: Any) -> None:
        """A `pause` that the other side asked for takes the place of ours."""
        first, longest = self.queue.pauses()
        pause = pause or min(first * 2 ** min(self.row.attempts - 1, _MOST_DOUBLINGS), longest)
        due_at = self._next(pause if retry and self.has_tries_left else None)
        self.held.update(**_UNCLAIMED, error=error, due_at=due_at, **columns)

    def release(self, pause: float = 0, **columns: Any) -> None:
        """The try does not count: the worker is stopping, or its machine is at fault."""
        untried = {"attempts": Greatest(F("attempts") - 1, 0), "due_at": _after(pause)}
        self.held.update(**_UNCLAIMED | untried | columns)

    @property
    def _stored(self) -> QuerySet[R]:
        return type(self.row)._default_manager.filter(pk=self.row.pk)

    def _next(self, seconds: float | None) -> Case:
        """A row that was asked for again while it was in hand stays due."""
        then = Value(None if seconds is None else _after(seconds), DateTimeField())
        return Case(When(due_at=self.row.due_at, then=then), default=F("due_at"))


def afresh() -> dict[str, Any]:
    """The columns of a row that is asked for anew."""
    return {"due_at": timezone.now(), "attempts": 0}


def explain(error: Exception, work: str) -> tuple[str, bool]:
    """One sentence, and whether another try can help."""
    if isinstance(error, SizetrackError):
        return clean(str(error)), isinstance(error, RetryableError) and error.retry
    log.error("Unexpected error on %s", work, exc_info=error)
    return f"sizetrack failed on {work} with {type(error).__name__}; see the worker's log.", True


def drop_dead_connection() -> None:
    """Call after long work: the database may have been restarted meanwhile."""
    if not connection.in_atomic_block:
        connection.close_if_unusable_or_obsolete()


def _is_free() -> Q:
    return Q(lease_until=None) | Q(lease_until__lte=timezone.now())


def _after(seconds: float) -> datetime:
    return timezone.now() + timedelta(seconds=seconds)


def _host() -> str:
    return socket.gethostname()[:100]
