"""Background work without Celery: threads in the server's process, run from the database."""

import logging
import threading

from django.db import connection

from ingest.runners.jobs import JOBS, MEASURE, Job

_STOP_SECONDS = 5
_IDLE_SECONDS, _TROUBLE_SECONDS = 1, 10

log = logging.getLogger(__name__)


class _Stopped(BaseException):
    pass


class Embedded:
    """Each job has its own thread, so that polls and alerts never wait behind measuring."""

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._threads = {
            job.name: threading.Thread(target=self._repeat, args=[job], daemon=True)
            for job in JOBS.values()
        }

    def __enter__(self) -> "Embedded":
        for thread in self._threads.values():
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """The build in hand is given back, to be taken up where it stopped on the next start."""
        self._stopping.set()
        self._threads[MEASURE.name].join(_STOP_SECONDS)

    def _repeat(self, job: Job) -> None:
        while not self._stopping.is_set():
            try:
                if job.every or job.workers_wanted():
                    for _ in job.run(None, self._check):
                        self._check()
            except _Stopped:
                break
            except Exception:
                log.exception("Background work failed, and will be tried again.")
                connection.close()
                self._stopping.wait(_TROUBLE_SECONDS)
            self._stopping.wait(job.every or _IDLE_SECONDS)
        connection.close()

    def _check(self, *_: object) -> None:
        if self._stopping.is_set():
            raise _Stopped
