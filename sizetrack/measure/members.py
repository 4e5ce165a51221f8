"""Take in the members of an archive, from any thread, and measure those that are binaries."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, as_completed
from contextlib import closing, suppress
from itertools import chain
from math import log2
from typing import TYPE_CHECKING, Protocol, TypeVar

from sizetrack import cache
from sizetrack.measure import build_facts
from sizetrack.measure.archives.inflate import Marks
from sizetrack.measure.blob import Blob
from sizetrack.measure.bounds import Allowance
from sizetrack.measure.deflating import DeflateTrial
from sizetrack.measure.digests import Digest
from sizetrack.measure.formats import HEAD_BYTES, identify
from sizetrack.measure.prefetch import prefetched
from sizetrack.measure.report import Binary, File
from sizetrack.measure.signatures import Signatures
from sizetrack.measure.spool import LeftOutError, Spool

if TYPE_CHECKING:
    from sizetrack.measure.gpu.opening import Opener

Progress = Callable[[float], None]  # called with the share of the work that is done
Chunks = Generator[bytes, None, None]

_IN_MEMORY_BYTES = 24 * 2**20
_BATCH_BYTES = 2**22


class Member(Protocol):
    """A regular file in an archive."""

    path: str
    size: int
    packed_size: int  # 0 in a tarball, which does not say it ahead and is read only once
    stored: bool

    def chunks(self) -> Chunks:
        """From its start, each time. Closing them ends any process behind them."""

    def finish(self, crc: int) -> Marks:
        """Called after the last chunk. The marks run from (0, 0) to the member's two sizes."""


M = TypeVar("M", bound=Member)


def largest_first(members: Iterable[M]) -> list[M]:
    return sorted(members, key=lambda member: -member.size)


class Collector:
    def __init__(
        self,
        signatures: Signatures,
        image_pool: Executor,
        progress: Progress,
        archive_bytes: int,
        trials: bool = False,
        reuse: bool = False,
    ) -> None:
        self.archive_bytes, self.trials = archive_bytes, trials
        self.reuse = reuse and cache.limit() > 0
        self.is_archive = True  # a folder cannot be packed better
        self.binaries: list[Binary] = []
        self.files: list[File] = []
        self.texts: dict[str, bytes] = {}
        self.warnings: list[str] = []
        self.progress = progress
        self.cancelled, self.core_is_free = threading.Event(), threading.Event()
        self.signatures = signatures
        self._image_pool = image_pool
        self._paths: dict[str, int] = {}

    def forget(self) -> None:
        """What was taken so far turned out to be the wrapping."""
        for taken in (self.binaries, self.files, self.texts, self.warnings, self._paths):
            taken.clear()

    def unique(self, path: str) -> str:
        """Archives may hold one name twice; a report may not."""
        name = path
        while name in self._paths:
            self._paths[path] += 1
            name = f"{path} ({self._paths[path]})"
        if self._paths.get(path) == 2:
            self.warnings.append(f"{path}: the archive holds this name more than once.")
        self._paths[name] = 1
        return name

    def counter(self, total: int) -> Callable[[int], None]:
        """A function to call with each further part of `total` bytes."""
        done, lock = 0, threading.Lock()

        def advance(size: int) -> None:
            nonlocal done
            with lock:
                done += size
            if done >= total:
                self.core_is_free.set()
            self.progress(min(done / max(total, 1), 1))

        return advance

    def take_all(self, members: Iterable[M], pool: Executor, take: Callable[[M], object]) -> None:
        """In parallel, starting in this order."""

        def take_batch(batch: list[M]) -> None:
            for member in batch:
                take(member)

        futures, batch, filled = [], [], 0
        for member in members:
            batch.append(member)
            filled += member.size
            if filled >= _BATCH_BYTES:
                futures.append(pool.submit(take_batch, batch))
                batch, filled = [], 0
        for future in as_completed([*futures, pool.submit(take_batch, batch)]):
            future.result()

    def take(self, member: Member) -> Binary | None:
        """Returns it if it is a binary that gave no warning."""
        with suppress(LeftOutError), closing(member.chunks()) as chunks:
            return self._take(member, chunks, bool(member.packed_size) and not self.trials)
        with closing(member.chunks()) as chunks:
            return self._take(member, chunks, may_leave_out=False)

    def _take(self, member: Member, chunks: Iterator[bytes], may_leave_out: bool) -> Binary | None:
        head = b""
        while len(head) < HEAD_BYTES and (chunk := next(chunks, None)) is not None:
            head += chunk
        chunks = chain([head], chunks)
        if (format_name := identify(head)) and member.size > _IN_MEMORY_BYTES:
            return self._take_spooled(member, chunks, format_name, may_leave_out)
        kept: list[bytes] = []
        is_text = build_facts.is_wanted(member.path, member.size)
        file, marks = self._read(member, chunks, kept.append if format_name or is_text else len)
        data = b"".join(kept)
        kept.clear()
        if format_name:
            return self.take_binary(file, format_name, Blob.of(data), marks)
        self.files.append(file)
        if is_text:
            self.texts[member.path] = data
        return None

    def take_binary(self, file: File, format_name: str, blob: Blob, marks: Marks) -> Binary | None:
        return self._measure(file, format_name, self._opener(blob, file.download_bytes), marks)

    def _take_spooled(
        self, member: Member, chunks: Iterator[bytes], format_name: str, may_leave_out: bool
    ) -> Binary | None:
        from sizetrack.measure.lookahead import Lookahead

        with Spool(may_leave_out) as spool, prefetched(chunks) as blocks:
            opener = self._opener(Blob(spool, member.size), member.packed_size)
            file, marks = self._read(member, blocks, Lookahead(spool, opener).take)
            opener.allowance = Allowance(file.download_bytes, self.archive_bytes)
            return self._measure(file, format_name, opener, marks)

    def _read(
        self, member: Member, chunks: Iterator[bytes], keep: Callable[[bytes], object]
    ) -> tuple[File, Marks]:
        digest, trial = Digest(), None
        if self.trials and member.stored and self.is_archive:
            trial = DeflateTrial(member.size, self.trial_share(member.size))
        for chunk in chunks:
            if self.cancelled.is_set():
                raise CancelledError
            digest.update(chunk)
            if trial:
                trial.update(chunk)
            keep(chunk)
        marks = member.finish(digest.crc)
        sizes, deflated = (member.size, marks[1][-1]), trial.result() if trial else None
        return File(member.path, *sizes, str(digest), member.stored, deflated_bytes=deflated), marks

    def trial_share(self, download_bytes: int) -> float:
        """A member's part of the trials: a power of two, so that it recurs in the next build."""
        share = max(download_bytes, 1) / self.archive_bytes
        return min(2.0 ** round(log2(share)), 1) if self.trials else 0

    def _opener(self, blob: Blob, download_bytes: int) -> "Opener":
        from sizetrack.measure.gpu.opening import Opener  # with NumPy, which pure wheels never need

        return Opener(blob, self._image_pool, Allowance(download_bytes, self.archive_bytes))

    def _measure(
        self, file: File, format_name: str, opener: "Opener", marks: Marks
    ) -> Binary | None:
        from sizetrack.measure.binary import measure_binary
        from sizetrack.measure.curve import Curve

        share = self.trial_share(file.download_bytes)
        binary, warnings = measure_binary(
            file, format_name, opener, Curve(*marks), self.signatures, share
        )
        self.binaries.append(binary)
        self.warnings.extend(warnings)
        return None if warnings else binary
