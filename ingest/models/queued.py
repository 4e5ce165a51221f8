"""The columns of every row that is a piece of work. `ingest.queues` alone claims them."""

from django.db import models


class QueuedRow(models.Model):
    due_at = models.DateTimeField(null=True, blank=True)  # null once there is nothing to do
    attempts = models.PositiveIntegerField(default=0)  # with the one that is in hand
    lease = models.CharField(max_length=160, blank=True)  # host, process and a random part
    lease_until = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True)

    class Meta:
        abstract = True
