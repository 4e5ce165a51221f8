"""Listed files of which only the directory is read. Nothing that expects a build gets one."""

from django.db import models
from django.utils import timezone

from ingest.models.builds import Build, Series
from ingest.models.projects import Source
from ingest.models.queued import QueuedRow
from sizetrack.remote.listing.entries import IndexEntry


class OutlinedFile(QueuedRow):
    source = models.ForeignKey(Source, models.CASCADE, related_name="outlines")
    series = models.ForeignKey(Series, models.CASCADE, related_name="outlines")
    # The series that its name says. Its own files may then give it another variant.
    line = models.CharField(max_length=300)
    build = models.ForeignKey(Build, models.CASCADE, null=True, related_name="+")  # once queued

    path = models.CharField(max_length=600)
    url = models.TextField()
    published_hashes = models.JSONField(default=dict)
    published_bytes = models.BigIntegerField(null=True)
    uploaded_at = models.DateTimeField(null=True)
    seen_at = models.DateTimeField()

    version = models.CharField(max_length=100)
    position = models.CharField(max_length=160)
    day = models.DateField()
    flavour = models.CharField(max_length=60, blank=True)
    follows = models.DateField(null=True)

    download_bytes = models.BigIntegerField(null=True)
    installed_bytes = models.BigIntegerField(null=True)
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "path"], name="one_outline")]
        indexes = [models.Index(fields=["series", "position", "id"], name="outline_order")]

    @property
    def filename(self) -> str:
        return self.entry.filename

    @property
    def entry(self) -> IndexEntry:
        published = self.published_hashes, self.published_bytes, self.uploaded_at
        return IndexEntry(self.url, self.path, *published)
