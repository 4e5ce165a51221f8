"""Take in the members of an archive, from any thread, and measure those that are binaries."""

import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, as_completed
from contextlib import ExitStack
from itertools import chain
from typing import Protocol

from isal import isal_zlib

from sizetrack.measure import build_facts
from sizetrack.measure.blob import Blob, SharedFile
from sizetrack.measure.bounds import Allowance
from sizetrack.measure.formats import HEAD_BYTES, identify
from sizetrack.measure.report import Binary, File
from sizetrack.measure.signatures import Signatures

Progress = Callable[[float], None]  # called with the share of the work that is done
Marks = tuple[list[int], list[int]]  # installed offsets, and the download offsets that match

_IN_MEMORY_BYTES = 24 * 2**20
_BATCH_BYTES = 2**22


class Member(Protocol):
    """A regular file in an archive."""

    path: str
    size: int
    stored: bool

    def chunks(self) -> Iterator[bytes]: ...

    def finish(self, crc: int) -> Marks:
        """Called after the last chunk. The marks run from (0, 0) to the member's two sizes."""


def file_digest(crc: int, size: int) -> str:
    return f"{crc:08x}-{size:x}"


class Collector:
    def __init__(
        self,
        signatures: Signatures,
        image_pool: Executor,
        progress: Progress,
        archive_bytes: int,
        trials: bool = False,
    ) -> None:
        self._archive_bytes, self._trials = archive_bytes, trials
        self.binaries: list[Binary] = []
        self.files: list[File] = []
        self.texts: dict[str, bytes] = {}
        self.warnings: list[str] = []
        self.progress = progress
        self.cancelled = threading.Event()
        self._signatures = signatures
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
        done = 0

        def advance(size: int) -> None:
            nonlocal done
            done += size
            self.progress(done / max(total, 1))

        return advance

    def take_all(self, members: Iterable[Member], pool: Executor) -> None:
        """In parallel, the largest first."""
        batches: list[list[Member]] = []
        filled = _BATCH_BYTES
        for member in sorted(members, key=lambda member: -member.size):
            if filled >= _BATCH_BYTES:
                batches.append([])
                filled = 0
            batches[-1].append(member)
            filled += member.size

        def take_batch(batch: list[Member]) -> None:
            for member in batch:
                self.take(member)

        for future in as_completed([pool.submit(take_batch, batch) for batch in batches]):
            future.result()

    def take(self, member: Member) -> None:
        chunks = member.chunks()
        head = b""
        while len(head) < HEAD_BYTES and (chunk := next(chunks, None)) is not None:
            head += chunk
        format_name = identify(head)
        is_text = build_facts.is_wanted(member.path, member.size)
        with ExitStack() as stack:
            kept: list[bytes] = []
            spool = None
            if format_name and member.size > _IN_MEMORY_BYTES:
                spool = stack.enter_context(tempfile.TemporaryFile(prefix="sizetrack-"))
            crc = 0
            for chunk in chain([head], chunks):
                if self.cancelled.is_set():
                    return
                crc = isal_zlib.crc32(chunk, crc)
                if spool:
                    spool.write(chunk)
                elif format_name or is_text:
                    kept.append(chunk)
            marks = member.finish(crc)
            digest = file_digest(crc, member.size)
            file = File(member.path, member.size, marks[1][-1], digest, member.stored)
            data = b"".join(kept)
            kept.clear()
            if format_name:
                blob = Blob(SharedFile(spool) if spool else data, member.size)
                self.take_binary(file, format_name, blob, marks)
            else:
                self.files.append(file)
                if is_text:
                    self.texts[member.path] = data

    def take_binary(self, file: File, format_name: str, blob: Blob, marks: Marks) -> None:
        # Imported here, with NumPy, so that inflating starts first and pure wheels never pay.
        from sizetrack.measure.binary import measure_binary
        from sizetrack.measure.curve import Curve

        share = min(file.download_bytes / self._archive_bytes, 1) if self._trials else 0
        allowance = Allowance(file.download_bytes, self._archive_bytes)
        work = self._signatures, self._image_pool, allowance, share
        binary, warnings = measure_binary(file, format_name, blob, Curve(*marks), *work)
        self.binaries.append(binary)
        self.warnings.extend(warnings)
