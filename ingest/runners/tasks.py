"""Celery's tasks. A message only names a job, and the database says what there is to do."""

import time
from collections.abc import Iterable
from itertools import dropwhile

from django.conf import settings

from ingest.runners.jobs import JOBS, Job
from sizetrack.celery import app

# A task gives way after this long, so that a worker can be stopped or recycled.
_SLICE_SECONDS = 60


@app.task(name="sizetrack.tick")
def tick() -> None:
    """Finds all work that is due, so no other message has to survive."""
    _call_workers(JOBS.values())


@app.task(name="sizetrack.run")
def run(name: str) -> None:
    job, deadline = JOBS[name], time.monotonic() + _SLICE_SECONDS
    has_worked = False
    for _ in job.run(None, lambda *_: None):
        has_worked = True
        if job.queues and time.monotonic() > deadline:
            _call_workers([job])
            break
    if has_worked:
        _, *later = dropwhile(lambda each: each is not job, JOBS.values())
        _call_workers(later)


def _call_workers(jobs: Iterable[Job]) -> None:
    for job in jobs:
        for _ in range(job.workers_wanted()):
            run.apply_async((job.name,), queue=job.celery_queue, expires=2 * settings.TICK_SECONDS)


def _on_the_clock(task: str, seconds: float, *args: str) -> dict[str, object]:
    return {"task": task, "args": args, "schedule": seconds, "options": {"expires": seconds}}


app.conf.beat_schedule = {
    "tick": _on_the_clock(tick.name, settings.TICK_SECONDS),
    **{
        job.name: _on_the_clock(run.name, job.every, job.name) for job in JOBS.values() if job.every
    },
}
