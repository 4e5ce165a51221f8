"""Read one member of an archive, and measure it if it is a binary. Any process may do this."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from math import log2
from typing import Protocol

from msgspec import Struct

from sizetrack import cache
from sizetrack.measure import build_facts, imports
from sizetrack.measure.blob import Blob, SharedFile
from sizetrack.measure.deflating import DeflateTrial
from sizetrack.measure.digests import Digest
from sizetrack.measure.formats import HEAD_BYTES, identify
from sizetrack.measure.inflate import Marks
from sizetrack.measure.pool import InPlace
from sizetrack.model.bounds import Allowance
from sizetrack.model.grouping import batches
from sizetrack.model.report import Binary, File
from sizetrack.model.signatures import Signatures, load_signatures

# A larger binary lies in a scratch file while it is measured, and is shared out among tasks.
IN_MEMORY_BYTES = 24 * 2**20
_RUN_BYTES = 2**22


class Member(Protocol):
    """A regular file in an archive."""

    path: str
    size: int
    stored: bool

    def chunks(self) -> Iterator[bytes]: ...

    def finish(self, crc: int) -> Marks:
        """Called after the last chunk. The marks run from (0, 0) to the member's two sizes."""

    def cache_key(self, job: "Measuring") -> tuple[object, ...] | None:
        """None unless it is worth keeping for the next build."""


@dataclass(frozen=True)
class Measuring:
    """What all the tasks of one build know."""

    additions: str  # to the table of signatures
    archive_bytes: int
    trials: bool
    reuse: bool
    is_archive: bool  # a folder cannot be packed better
    platform: str = ""  # of the container image that is wanted, where there are several
    scratch: str = ""
    bytes_for_a_core: int = 0  # installed, if all were shared out evenly
    advance: Callable[[int], object] = int  # is told of bytes that have been read

    @property
    def signatures(self) -> Signatures:
        return load_signatures(self.additions)

    def trial_share(self, download_bytes: int) -> float:
        """A member's part of the trials: a power of two, so that it recurs in the next build."""
        share = max(download_bytes, 1) / max(self.archive_bytes, 1)
        return min(2.0 ** round(log2(share)), 1) if self.trials else 0


class Unpacked(Struct, frozen=True):
    file: File
    format_name: str | None  # if it is a binary
    marks: Marks
    content: Blob  # empty, unless it is a binary, a module, or holds facts of the build


class Taken(Struct):
    binaries: list[Binary] = []
    files: list[File] = []
    texts: dict[str, bytes] = {}
    imported: set[str] = set()
    warnings: list[str] = []

    def add(self, other: "Taken") -> None:
        self.binaries += other.binaries
        self.files += other.files
        self.texts |= other.texts
        self.imported |= other.imported
        self.warnings += other.warnings


def warm_up(job: Measuring) -> Taken:
    job.signatures.of_symbols([])
    return Taken()


def take_batch(members: list[Member], job: Measuring) -> Taken:
    taken = Taken()
    for member in members:
        taken.add(take(member, job, InPlace()))
    job.advance(sum(member.size for member in members))
    return taken


def take(member: Member, job: Measuring, pool: Executor) -> Taken:
    key = member.cache_key(job) if job.reuse else None
    if key and (known := cache.load(key, Binary)):
        return Taken([known])
    is_large = member.size > IN_MEMORY_BYTES
    unpacked = pool.submit(unpack, member, job).result() if is_large else unpack(member, job)
    taken = measure(unpacked, job, pool)
    if key and taken.binaries and not taken.warnings:
        cache.store(key, taken.binaries[0])
    return taken


def unpack(member: Member, job: Measuring) -> Unpacked:
    head, rest = b"", member.chunks()
    while len(head) < HEAD_BYTES and (chunk := next(rest, None)) is not None:
        head += chunk
    chunks, format_name = chain([head], rest), identify(head)
    if format_name and member.size > IN_MEMORY_BYTES:
        descriptor, path = tempfile.mkstemp(dir=job.scratch)
        with open(descriptor, "wb") as copy:
            # Reserved room is quicker to fill, where the system has that. The size is only a claim.
            with suppress(AttributeError, OSError):
                os.posix_fallocate(descriptor, 0, min(member.size, 4 * job.archive_bytes))
            file, marks = _read(member, chunks, job, copy.write)
        return Unpacked(file, format_name, marks, Blob.at(path))
    kept: list[bytes] = []
    what = member.path, member.size
    is_wanted = format_name or build_facts.is_wanted(*what) or imports.is_module(*what)
    file, marks = _read(member, chunks, job, kept.append if is_wanted else len)
    return Unpacked(file, format_name, marks, Blob.of(b"".join(kept)))


def measure(unpacked: Unpacked, job: Measuring, pool: Executor) -> Taken:
    file, blob = unpacked.file, unpacked.content
    if unpacked.format_name is None:
        text, taken = blob.peek(0, blob.size), Taken(files=[file])
        if text and build_facts.is_wanted(file.path, file.bytes):
            taken.texts[file.path] = text
        if text and imports.is_module(file.path, file.bytes):
            taken.imported = imports.imported_by(file.path, text)
        return taken
    from sizetrack.measure.binary import measure_binary  # with NumPy, which pure wheels never need
    from sizetrack.measure.curve import Curve

    binary, warnings = measure_binary(
        file,
        unpacked.format_name,
        blob,
        Curve(*unpacked.marks),
        Allowance(file.download_bytes, job.archive_bytes),
        job.signatures,
        job.trial_share(file.download_bytes),
        pool,
    )
    if isinstance(copy := blob.data, SharedFile) and os.path.dirname(copy.path) == job.scratch:
        copy.close()
        pool.submit(os.remove, copy.path)
    return Taken([binary], warnings=warnings)


def _read(
    member: Member, chunks: Iterator[bytes], job: Measuring, keep: Callable[[bytes], object]
) -> tuple[File, Marks]:
    digest, trial = Digest(), None
    if job.trials and member.stored and job.is_archive:
        trial = DeflateTrial(member.size, job.trial_share(member.size))

    def take_in(run: Iterable[bytes]) -> None:
        for chunk in run:
            digest.update(chunk)
            if trial:
                trial.update(chunk)
            keep(chunk)

    is_large = member.size > IN_MEMORY_BYTES
    chunks = _with_progress(chunks, job) if is_large else chunks
    if is_large and member.size > job.bytes_for_a_core:
        # Inflating it sets the pace of the whole build and leaves a core idle, which does all else.
        with ThreadPoolExecutor(1) as beside:
            last = beside.submit(take_in, [])
            for run in batches(chunks, len, _RUN_BYTES):
                last.result()
                last = beside.submit(take_in, run)
            last.result()
    else:
        take_in(chunks)
    marks = member.finish(digest.crc)
    sizes, deflated = (member.size, marks[1][-1]), trial.result() if trial else None
    return File(member.path, *sizes, str(digest), member.stored, deflated_bytes=deflated), marks


def _with_progress(chunks: Iterator[bytes], job: Measuring) -> Iterator[bytes]:
    untold = 0
    for chunk in chunks:
        yield chunk
        untold += len(chunk)
        if untold >= _RUN_BYTES:
            job.advance(untold)
            untold = 0
    job.advance(untold)
