"""Celery's tasks: thin wrappers over the functions that the embedded mode also runs.

Queued messages outlive an upgrade, so the names of the tasks never change.
"""

import time

from django.conf import settings

from ingest import pipeline
from ingest.alerts.delivery import deliver_due
from ingest.intake import polling
from ingest.models import Project
from ingest.storage import retention
from sizetrack.celery import app

# A measuring task gives way after this long, so that a worker can be stopped or recycled.
_SLICE_SECONDS = 60


@app.task(name="ingest.tasks.tick")
def tick() -> None:
    """Finds all work that is due, so no other message has to survive."""
    for project in polling.due_projects():
        poll.apply_async((project.pk,), expires=settings.LEASE_SECONDS)
    _call_workers()
    alert.apply_async(expires=settings.LEASE_SECONDS)


@app.task(name="ingest.tasks.poll")
def poll(project_id: int) -> None:
    for project in Project.objects.filter(pk=project_id):
        pipeline.poll(project)
    _call_workers()


@app.task(name="ingest.tasks.measure")
def measure() -> None:
    deadline = time.monotonic() + _SLICE_SECONDS
    done = False
    for _ in pipeline.work():
        done = True
        if time.monotonic() > deadline:
            _call_workers()
            break
    if done:
        alert.apply_async(expires=settings.LEASE_SECONDS)


@app.task(name="ingest.tasks.alert")
def alert() -> None:
    deliver_due()
    pipeline.settle_all()
    deliver_due()


@app.task(name="ingest.tasks.thin")
def thin() -> None:
    retention.thin()


def _call_workers() -> None:
    for _ in range(pipeline.work_due()):
        measure.apply_async(expires=2 * settings.TICK_SECONDS)
