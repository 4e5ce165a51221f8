"""A file on a server, read in parts. All parts are of the same bytes, or reading fails."""

import hashlib
import io
from typing import Any

from sizetrack.errors import FetchError
from sizetrack.remote.net.addresses import redact
from sizetrack.remote.net.client import Client
from sizetrack.remote.net.download import IDENTITY, check_size, span_of, validator_of

_TAIL_BYTES = 2048
_MOST_BYTES = 2**28
_REFUSALS = (400, 403, 405, 416, 501)


class NoRangesError(FetchError):
    """The server ignores or refuses requests for a part."""


class FileChangedError(FetchError):
    pass


class RemoteFile(io.RawIOBase):
    """For zips, which are read from their end. Some servers refuse "the last N bytes", so every
    request names its offsets.
    """

    def __init__(self, client: Client, url: str, size: int | None) -> None:
        self._client, self._url = client, url
        self._validator: str | None = None
        self._position = self.bytes_read = 0
        self.size = size or 0
        if not size:
            self._fetch(0, 1)
        self._tail = self._fetch(max(self.size - _TAIL_BYTES, 0), self.size)

    @property
    def has_validator(self) -> bool:
        return bool(self._validator)

    @property
    def fingerprint(self) -> tuple[object, ...]:
        """What the server has shown of it. Without a validator, other bytes could show the same."""
        return self.size, self._validator, hashlib.sha256(self._tail[-_TAIL_BYTES:]).hexdigest()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self.size)[whence]
        if position < 0:
            raise OSError("before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def read(self, size: int = -1) -> bytes:
        start = self._position
        end = self.size if size < 0 else min(start + size, self.size)
        if end <= start:
            return b""
        self._position = end
        if end <= self.size - len(self._tail):
            return self._fetch(start, end)
        if start < self.size - len(self._tail):
            # Reading the tail again shows a change, even where the server gives no validator.
            longer = self._fetch(start, self.size)
            if not longer.endswith(self._tail):
                raise self._changed()
            self._tail = longer
        offset = self.size - len(self._tail)
        return self._tail[start - offset : end - offset]

    def _fetch(self, start: int, end: int) -> bytes:
        if end - start > _MOST_BYTES:
            raise FetchError(f"The directory of {redact(self._url)} is too large.", retry=False)
        headers = IDENTITY | {"Range": f"bytes={start}-{end - 1}"}
        if self._validator:
            headers["If-Range"] = self._validator
        try:
            with self._client.get(self._url, headers) as response:
                self._check(response.status_code, response.headers, start, end)
                data = response.raw.read(end - start, decode_content=False)
                response.raw.read(1)  # reaching its end frees the connection for the next request
        except FetchError as error:
            if error.status in _REFUSALS:
                raise NoRangesError(str(error)) from error
            raise
        if len(data) != end - start:
            raise FetchError(f"{redact(self._url)} sent a part that was cut short.")
        self.bytes_read += len(data)
        return bytes(data)

    def _check(self, status: int, headers: Any, start: int, end: int) -> None:
        is_first = self._validator is None
        if not is_first and validator_of(headers) != self._validator:
            raise self._changed()
        self._validator = validator_of(headers)
        span = span_of(headers)
        if status != 206 or not span or headers.get("Content-Encoding", "identity") != "identity":
            raise NoRangesError(f"{redact(self._url)} cannot be read in parts.")
        if is_first:
            check_size(self._url, span.whole, self.size or None)
            self.size = span.whole
        if span.whole != self.size:
            raise self._changed()
        if (span.first, span.last) != (start, end - 1):
            raise NoRangesError(f"{redact(self._url)} sent the wrong part of the file.")

    def _changed(self) -> FileChangedError:
        return FileChangedError(f"{redact(self._url)} changed while it was being read.")
