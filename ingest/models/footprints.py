"""The footprints of builds, and how those of the latest releases drift."""

import msgspec
import zstandard
from django.db import models

from ingest.models.builds import Build
from ingest.models.incidents import Incident
from ingest.models.queued import QueuedRow
from sizetrack.model.footprint import Footprint


class Resolution(QueuedRow):
    """A build's footprint, or the wish for one. The documents are packed; see `pack`."""

    build = models.OneToOneField(Build, models.CASCADE, related_name="resolution")
    original = models.BinaryField(null=True)  # as of the build's own day
    current = models.BinaryField(null=True)  # as of the last daily look
    baseline = models.BinaryField(null=True)  # what drift is counted from
    judged = models.BooleanField(default=True)  # the rules have seen `current`
    due_at = models.DateTimeField(null=True, db_index=True)
    tried_at = models.DateTimeField(null=True)


class Drift(models.Model):
    """An incident in one release whose dependencies grew after it came out."""

    incident = models.ForeignKey(Incident, models.CASCADE, related_name="drifts")
    resolution = models.ForeignKey(Resolution, models.CASCADE, related_name="drifts")
    dependency = models.CharField(max_length=300)  # the one that grew most, with its version
    level = models.BigIntegerField()  # the footprint at which it is over
    dependency_level = models.BigIntegerField(null=True)  # likewise, that dependency's own size


def pack(footprint: Footprint) -> bytes:
    return zstandard.compress(msgspec.json.encode(footprint))


def unpack(data: bytes | memoryview | None) -> Footprint | None:
    return msgspec.json.decode(zstandard.decompress(data), type=Footprint) if data else None
