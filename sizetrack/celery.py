"""The Celery application.

The database is the record of work; a message only says "go and look". So a lost, flushed or
repeated message does no harm, and neither late acknowledgement nor a result backend is needed.
"""

import os

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sizetrack.settings")

app = Celery("sizetrack", include=["ingest.runners.tasks"])
app.conf.update(
    broker_url=settings.CELERY_BROKER_URL,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"socket_timeout": 5, "socket_connect_timeout": 5},
    task_publish_retry=False,
    task_ignore_result=True,
    task_queues={"celery": {}, "measure": {"routing_key": "measure"}},
    worker_prefetch_multiplier=1,
    worker_hijack_root_logger=False,
    worker_max_memory_per_child=1_000_000,
    beat_schedule_filename=str(settings.HOME / "beat-schedule"),
)
