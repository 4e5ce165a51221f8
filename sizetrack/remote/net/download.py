"""Stream one file to disk, resume it if it breaks, and check it against what was published."""

import hashlib
import re
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import requests

from sizetrack.errors import FetchError
from sizetrack.model.bounds import MAX_INSTALLED_BYTES
from sizetrack.remote.net.addresses import redact
from sizetrack.remote.net.client import Client
from sizetrack.sizes import format_size
from sizetrack.text import clean

Progress = Callable[[int, int | None], None]  # bytes so far, and in all if known

_CHUNK_BYTES = 2**20
_MOST_RESUMES = 5
_ALGORITHMS = ("sha256", "sha512", "sha384", "sha224", "sha1", "md5")
IDENTITY = {"Accept-Encoding": "identity"}


class ContentRange(NamedTuple):
    first: int
    last: int
    whole: int  # the file's size


def span_of(headers: Mapping[str, str]) -> ContentRange | None:
    number = "([0-9]{1,15})"
    match = re.fullmatch(f"bytes {number}-{number}/{number}", headers.get("Content-Range", ""))
    return ContentRange(*map(int, match.groups())) if match else None


@dataclass(frozen=True)
class Remote:
    """What a server says of a file before sending it. It changes when the file is overwritten."""

    etag: str = ""
    modified: str = ""
    size: int | None = None

    @property
    def has_validator(self) -> bool:
        return bool(self.etag or self.modified)


def probe(client: Client, url: str, known: Remote) -> Remote:
    """A conditional GET that is closed after the headers, because some hosts refuse HEAD."""
    condition = (
        {"If-None-Match": known.etag} if known.etag else {"If-Modified-Since": known.modified}
    )
    with client.get(url, IDENTITY | {k: v for k, v in condition.items() if v}) as response:
        return known if response.status_code == 304 else _remote(response, _length(response))


def size_at(client: Client, url: str) -> int | None:
    """By asking for its first byte, because some hosts refuse HEAD."""
    with client.get(url, IDENTITY | {"Range": "bytes=0-0"}) as response:
        span = span_of(response.headers)
        return span.whole if span else _length(response) if response.status_code == 200 else None


def download(
    client: Client, url: str, target: Path, size: int | None, progress: Progress
) -> Remote:
    """A partial `target` from an earlier call is continued, if the server still has it."""
    for _ in range(_MOST_RESUMES):
        before = _size_of(target)
        try:
            return _transfer(client, url, target, size, progress)
        except FetchError as error:
            if error.status == 416:
                discard(target)
            elif not (error.retry and _size_of(target) > before and _validator(target).exists()):
                raise
    return _transfer(client, url, target, size, progress)


def discard(target: Path) -> None:
    target.unlink(missing_ok=True)
    _validator(target).unlink(missing_ok=True)


def is_checkable(published: Mapping[str, str]) -> bool:
    return any(published.get(algorithm) for algorithm in _ALGORITHMS)


def check_hash(path: Path, name: str, published: Mapping[str, str], sha256: str = "") -> None:
    """`sha256` saves reading the file again when it is already known."""
    for algorithm in _ALGORITHMS:
        if expected := published.get(algorithm, "").lower():
            found = sha256
            if algorithm != "sha256" or not found:
                with path.open("rb") as file:
                    found = hashlib.file_digest(file, algorithm).hexdigest()
            if found != expected:
                raise FetchError(
                    f"{name} does not match its published {algorithm} hash "
                    f"(expected {expected[:12]}, got {found[:12]})."
                )
            return


def validator_of(headers: Mapping[str, str]) -> str:
    """What `If-Range` may name the file's present bytes by; empty if nothing."""
    etag = headers.get("ETag", "")
    return etag if etag and not etag.startswith("W/") else headers.get("Last-Modified", "")


def check_room(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise FetchError(
            f"There is not enough room on the scratch disk: {format_size(needed)} is needed "
            f"and {format_size(free)} is free."
        )


def _transfer(
    client: Client, url: str, target: Path, size: int | None, progress: Progress
) -> Remote:
    done, headers = _size_of(target), dict(IDENTITY)
    if done and _validator(target).exists():
        headers |= {"Range": f"bytes={done}-", "If-Range": _validator(target).read_text("latin-1")}
    with client.get(url, headers) as response:
        total = _length(response)
        if response.status_code == 206:
            span = span_of(response.headers)
            if not span or span.first != done:
                raise FetchError(f"{redact(url)} sent the wrong part of the file.", status=416)
            total = span.whole
        else:
            done = 0
        check_size(url, total, size)
        expected = total or size
        check_room(target.parent, (expected or 0) - done)
        try:
            if not done:
                _start(target, response)
            with target.open("r+b") as file:
                file.seek(done)
                while chunk := response.raw.read1(_CHUNK_BYTES, decode_content=False):
                    done += len(chunk)
                    if done > (expected or MAX_INSTALLED_BYTES):
                        raise FetchError(f"{redact(url)} is larger than published.", retry=False)
                    file.write(chunk)
                    progress(done, expected)
        except OSError as error:
            discard(target)
            raise FetchError(f"The download cannot be written: {error.strerror}.") from error
    check_size(url, done, expected)
    return _remote(response, total)


def _start(target: Path, response: requests.Response) -> None:
    discard(target)
    target.touch()
    if validator := validator_of(response.headers):
        _validator(target).write_text(validator, "latin-1")


def check_size(url: str, found: int | None, expected: int | None) -> None:
    if found is not None and expected is not None and found != expected:
        raise FetchError(f"{redact(url)} has {found:,} bytes, but {expected:,} were published.")


def _remote(response: requests.Response, size: int | None) -> Remote:
    etag, modified = (clean(response.headers.get(name, "")) for name in ("ETag", "Last-Modified"))
    return Remote(etag, modified, size)


def _length(response: requests.Response) -> int | None:
    length = response.headers.get("Content-Length", "")
    return int(length) if re.fullmatch(r"[0-9]{1,15}", length) else None


def _validator(target: Path) -> Path:
    return target.with_suffix(".validator")


def _size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
