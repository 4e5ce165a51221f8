"""The outlines of listed files, read by range requests.

A listed hash says nothing of the parts that a server sends. So an outline is cached by it only if
the whole file was checked, and otherwise by what the server itself shows of the file.
"""

import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO, cast

from sizetrack import cache
from sizetrack.errors import FetchError, UnreadableError
from sizetrack.measure.outline import read_outline
from sizetrack.model.outline import Outline
from sizetrack.remote.listing.entries import IndexEntry
from sizetrack.remote.listing.places import Offer
from sizetrack.remote.net.addresses import host_of
from sizetrack.remote.net.client import Client
from sizetrack.remote.net.download import check_hash, download, is_checkable
from sizetrack.remote.net.ranges import FileChangedError, NoRangesError, RemoteFile
from sizetrack.sizes import format_size
from sizetrack.text import cannot_open

AT_ONCE = 8


class TooMuchError(FetchError):
    """A server without ranges would cost more than the reader may download."""


class OutlineReader:
    """It may be used from several threads. `notify` is told of each server without ranges."""

    def __init__(self, notify: Callable[[str], None], most_download: int = 2**62) -> None:
        self._notify, self._most_download = notify, most_download
        self._lock = threading.Lock()
        self._told: set[str] = set()
        self._downloaded = 0
        self.bytes_read = 0

    def read(self, offer: Offer) -> Outline:
        entry = offer.entry
        if offer.client is None:
            return outline_at(Path(entry.url), entry.filename)
        key = "outline", entry.filename, entry.size, sorted(entry.hashes.items())
        if known := cache.load(key, Outline):
            return known
        try:
            try:
                return self._in_parts(offer.client, entry)
            except FileChangedError:
                if entry.hashes:  # the new bytes are not the ones that were listed
                    raise
                return self._in_parts(offer.client, entry)
        except NoRangesError:
            outline = self._whole(offer.client, entry)
        if is_checkable(entry.hashes):
            cache.store(key, outline)
        return outline

    def _in_parts(self, client: Client, entry: IndexEntry) -> Outline:
        file = RemoteFile(client, entry.url, entry.size)
        key = "outline", entry.url, entry.stamp, file.fingerprint
        if (outline := cache.load(key, Outline)) is None:
            outline = read_outline(cast(IO[bytes], file), entry.filename)
            if file.has_validator:
                cache.store(key, outline)
        with self._lock:
            self.bytes_read += file.bytes_read
        return outline

    def _whole(self, client: Client, entry: IndexEntry) -> Outline:
        host, counted = host_of(entry.url), 0

        def count(done: int, total: int | None) -> None:
            nonlocal counted
            size = max(total or done, counted)
            self._spend(host, size - counted)
            counted = size

        count(1, entry.size)
        with tempfile.TemporaryDirectory(prefix="sizetrack-") as folder:
            path = Path(folder, "download")
            download(client, entry.url, path, entry.size, count)
            check_hash(path, entry.filename, entry.hashes)
            return outline_at(path, entry.filename)

    def _spend(self, host: str, size: int) -> None:
        with self._lock:
            if self._downloaded + size > self._most_download:
                raise TooMuchError(
                    f"{host} does not answer range requests, and downloading its files whole "
                    f"would take more than {format_size(self._most_download)}.",
                    retry=False,
                )
            self._downloaded += size
            self.bytes_read += size
            if host not in self._told:
                self._told.add(host)
                self._notify(f"{host} does not answer range requests, so files are downloaded.")


def outline_at(path: Path, filename: str) -> Outline:
    try:
        with path.open("rb") as file:
            return read_outline(file, filename)
    except OSError as error:
        raise UnreadableError(cannot_open(path, error)) from error
