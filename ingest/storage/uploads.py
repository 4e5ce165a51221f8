"""A Django storage in the database, through which an uploaded file reaches any worker."""

import errno
import io
from typing import Any

from django.core.files import File
from django.core.files.storage import Storage
from django.db import transaction

from ingest.models import UploadChunk

_CHUNK_BYTES = 2**22


class _Reader(io.RawIOBase):
    """Fetches one chunk at a time, so that a large file needs no memory to match."""

    def __init__(self, ids: list[int]) -> None:
        self._chunks = (UploadChunk.objects.get(pk=pk).data for pk in ids)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(self._rest))
        buffer[:count], self._rest = self._rest[:count], self._rest[count:]
        return count


class DatabaseStorage(Storage):
    @transaction.atomic
    def _save(self, name: str, content: "File[Any]") -> str:
        for chunk in content.chunks(_CHUNK_BYTES):
            UploadChunk.objects.create(name=name, data=chunk)
        return name

    def _open(self, name: str, mode: str = "rb") -> "File[Any]":
        chunks = UploadChunk.objects.filter(name=name).order_by("pk")
        if not (ids := list(chunks.values_list("pk", flat=True))):
            raise FileNotFoundError(errno.ENOENT, "the upload is gone", name)
        return File(io.BufferedReader(_Reader(ids), _CHUNK_BYTES), name)

    def exists(self, name: str) -> bool:
        return UploadChunk.objects.filter(name=name).exists()

    def delete(self, name: str) -> None:
        UploadChunk.objects.filter(name=name).delete()
