"""A Django storage in the database, through which an uploaded file reaches any worker."""

import tempfile
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import Storage
from django.db import transaction

from ingest.models import UploadChunk

_CHUNK_BYTES = 2**22


class DatabaseStorage(Storage):
    @transaction.atomic
    def _save(self, name: str, content: "File[Any]") -> str:
        for chunk in content.chunks(_CHUNK_BYTES):
            UploadChunk.objects.create(name=name, data=chunk)
        return name

    def _open(self, name: str, mode: str = "rb") -> "File[Any]":
        chunks = UploadChunk.objects.filter(name=name).order_by("pk")
        if not chunks.exists():
            raise FileNotFoundError(2, "The upload is gone", name)
        file = tempfile.TemporaryFile(dir=settings.SCRATCH)  # noqa: SIM115
        for data in chunks.values_list("data", flat=True).iterator(1):
            file.write(data)
        file.seek(0)
        return File(file, name)

    def exists(self, name: str) -> bool:
        return UploadChunk.objects.filter(name=name).exists()

    def delete(self, name: str) -> None:
        UploadChunk.objects.filter(name=name).delete()
