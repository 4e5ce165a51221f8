"""Background work without Celery: threads in the server's process, run from the database."""

import logging
import threading
import time
from collections.abc import Callable

from django.db import connection

from ingest import pipeline
from ingest.alerts.delivery import deliver_due
from ingest.intake import polling
from ingest.models import Build
from ingest.storage import retention

_STOP_SECONDS = 5
_ROUND_SECONDS = 60

log = logging.getLogger(__name__)


class _Stopped(BaseException):
    pass


class Embedded:
    """Each job has its own thread, so that polls and alerts never wait behind measuring."""

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._next_round = 0.0
        jobs: list[tuple[Callable[[], object], float]] = [
            (self._measure, 1),
            (self._poll, 2),
            (self._settle, 3),
            (deliver_due, 1),
            (retention.thin, 3600),
        ]
        self._threads = [
            threading.Thread(target=self._repeat, args=job, daemon=True) for job in jobs
        ]

    def __enter__(self) -> "Embedded":
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """The build in hand is given back, to be taken up where it stopped on the next start."""
        self._stopping.set()
        self._threads[0].join(_STOP_SECONDS)

    def _repeat(self, job: Callable[[], object], pause: float) -> None:
        while not self._stopping.is_set():
            try:
                job()
            except _Stopped:
                break
            except Exception:
                log.exception("Background work failed, and will be tried again.")
                connection.close()
                self._stopping.wait(10)
            self._stopping.wait(pause)
        connection.close()

    def _poll(self) -> None:
        for project in polling.due_projects():
            pipeline.poll(project)

    def _measure(self) -> None:
        if Build.objects.due().exists() or pipeline.work_due():
            for _ in pipeline.work(watch=self._check):
                self._check()

    def _settle(self) -> None:
        """Silence needs no build to begin, so now and then every project is looked at."""
        everything = time.monotonic() >= self._next_round
        if everything:
            self._next_round = time.monotonic() + _ROUND_SECONDS
        pipeline.settle_all(only_if_due=not everything)

    def _check(self, *_: object) -> None:
        if self._stopping.is_set():
            raise _Stopped
