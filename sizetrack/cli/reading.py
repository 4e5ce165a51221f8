"""The report of a path, a pipe or a listed file. Reports are cached by hash."""

import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sizetrack import cache
from sizetrack.errors import UnreadableError
from sizetrack.model.report import Report
from sizetrack.model.saved import begins_a_report, load_report
from sizetrack.render.progress import ProgressBar
from sizetrack.text import cannot_open, clean

if TYPE_CHECKING:
    from sizetrack.remote.listing.places import Offer

_END_BYTES = 2**16


@dataclass(frozen=True)
class ReportReader:
    signatures: str = ""
    trials: bool = False
    platform: str = ""

    def at(self, name: str) -> Report:
        path = Path(name)
        with ProgressBar() as bar:
            if path.is_dir():
                return self._measure(path, path.resolve().name, bar)
            if not (name == "-" or path.is_fifo()):
                return self._read(path, path.name, bar)
            with _scratch_path() as copy:
                return self._read(_drain(name, copy), "stdin", bar)

    def known(self, offer: "Offer") -> Report | None:
        sha256 = offer.entry.hashes.get("sha256", "").lower()
        return self._cached(offer.entry.filename, sha256) if sha256 else None

    def of(self, offer: "Offer") -> Report:
        entry = offer.entry
        if offer.client is None:
            return self.at(entry.url)
        if report := self.known(offer):
            return report
        with ProgressBar() as bar, _scratch_path() as copy:
            fetch(offer, copy, bar)
            return self._read(copy, entry.filename, bar)

    def _read(self, path: Path, filename: str, bar: ProgressBar) -> Report:
        """A file is looked up by its two ends, so that one that is new is not hashed twice."""
        try:
            with path.open("rb") as file:
                head = file.read(_END_BYTES)
                if begins_a_report(head):
                    return _saved(head + file.read(), filename)
                size = file.seek(0, os.SEEK_END)
                file.seek(max(size - _END_BYTES, 0))
                ends = ("ends", size, hashlib.sha256(head + file.read(_END_BYTES)).hexdigest())
                sha256 = cache.load(ends, str)
                if sha256 and (known := self._cached(filename, sha256)):
                    file.seek(0)
                    if hashlib.file_digest(file, "sha256").hexdigest() == sha256:
                        return known
        except OSError as error:
            raise UnreadableError(cannot_open(path, error)) from error
        report = self._measure(path, filename, bar)
        cache.store(ends, report.sha256)
        cache.store(self._key(filename, report.sha256, self.trials), report)
        return report

    def _measure(self, path: Path, filename: str, bar: ProgressBar) -> Report:
        from sizetrack.measure.build import measure_file

        return measure_file(
            path,
            filename=filename,
            signatures=self.signatures,
            trials=self.trials,
            reuse=True,
            platform=self.platform,
            progress=lambda share: bar.update(f"Measuring {filename}", share),
        )

    def _cached(self, filename: str, sha256: str) -> Report | None:
        """One with trials also serves where none are needed."""
        keys = (self._key(filename, sha256, trials) for trials in {True, self.trials})
        return next(filter(None, (cache.load(key, Report) for key in keys)), None)

    def _key(self, filename: str, sha256: str, trials: bool) -> tuple[object, ...]:
        platform = "" if filename.endswith(".whl") else self.platform
        return "report", sha256, filename, self.signatures, trials, platform


def fetch(offer: "Offer", path: Path, bar: ProgressBar) -> None:
    from sizetrack.remote.net.download import check_hash, download

    def progress(done: int, total: int | None) -> None:
        bar.update(f"Downloading {entry.filename}", done / total if total else 0)

    assert offer.client
    entry = offer.entry
    download(offer.client, entry.url, path, entry.size, progress)
    check_hash(path, entry.filename, entry.hashes)


def _saved(data: bytes, filename: str) -> Report:
    try:
        return load_report(data)
    except UnreadableError as error:
        raise UnreadableError(f"{clean(filename)}: {error}") from error


def _drain(name: str, copy: Path) -> Path:
    with copy.open("wb") as target, sys.stdin.buffer if name == "-" else open(name, "rb") as source:
        shutil.copyfileobj(source, target)
    return copy


@contextmanager
def _scratch_path() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="sizetrack-") as folder:
        yield Path(folder, "download")
