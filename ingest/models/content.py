"""Large values: the parts of reports, and uploaded files."""

from django.db import models

from ingest.models.builds import Build


class SharedBlob(models.Model):
    """zstd-compressed JSON, shared by every build that has the same content."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    data = models.BinaryField()


class BuildBlob(models.Model):
    SUMMARY, FILES = "summary", "files"  # a binary's detail goes by its index

    build = models.ForeignKey(Build, models.CASCADE, related_name="parts", db_index=False)
    part = models.CharField(max_length=10)
    # The database refuses to delete a blob in use; Django need not load any to check.
    blob = models.ForeignKey(SharedBlob, models.DO_NOTHING, related_name="uses")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["build", "part"], name="one_part")]


class UploadChunk(models.Model):
    name = models.CharField(max_length=100, db_index=True)
    data = models.BinaryField()
