"""Measure one build, be it an archive, a folder or a bare binary."""

import hashlib
import os
import zipfile
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from sizetrack.errors import MalformedError, UnreadableError
from sizetrack.measure.archives.arriving import Arrival, read_arriving
from sizetrack.measure.archives.folder import list_members, read_folder
from sizetrack.measure.archives.helpers import Helpers
from sizetrack.measure.archives.image import is_image, read_image
from sizetrack.measure.archives.nested import check_nested
from sizetrack.measure.archives.tar import is_conda, read_conda, read_tar, tar_kind
from sizetrack.measure.archives.zip import read_directory, read_zip
from sizetrack.measure.blob import Blob, SharedFile
from sizetrack.measure.bounds import check_member
from sizetrack.measure.build_facts import read_build_facts
from sizetrack.measure.cores import usable_cores
from sizetrack.measure.digests import Digest
from sizetrack.measure.formats import HEAD_BYTES, identify
from sizetrack.measure.members import Collector, Progress
from sizetrack.measure.paths import roll_up
from sizetrack.measure.report import BARE, FOLDER, FORMAT, IMAGE, File, Report
from sizetrack.measure.signatures import Signatures, load_signatures
from sizetrack.text import clean

_MOST_WARNINGS = 200
_CHUNK_BYTES, _HASHED_LAST = 2**22, 384 * 2**20
_SOLID_WARNING = "The archive is one compressed stream, so download bytes inside it are coarse."


def measure_file(
    path: str | os.PathLike[str],
    *,
    filename: str = "",
    signatures: str = "",
    progress: Progress = lambda share: None,
    trials: bool = True,
    reuse: bool = False,
) -> Report:
    """Measure a wheel, zip, conda package, tarball, container image, folder or bare binary.

    `filename` names the build when the path does not; `signatures` is TOML that extends the
    table of known libraries. `trials` compress samples, from which `advise` learns what
    compression would save; a report that is only compared is seconds quicker without. With `reuse`,
    a zip's large binaries are kept in the cache, and measured once.
    Raises `UnreadableError` with one sentence on bad input.
    """
    is_folder = Path(path).is_dir()
    name = clean(filename or (Path(path).resolve() if is_folder else Path(path)).name)[:255]
    with ExitStack() as stack:
        try:
            file = None if is_folder else stack.enter_context(open(path, "rb"))
        except OSError as error:
            raise UnreadableError(f"Cannot open {clean(str(path))}: {error.strerror}.") from error
        try:
            job = _Job(name, load_signatures(signatures), progress, trials, reuse)
            return _measure_open(file, job) if file else _measure_folder(Path(path), job)
        except (UnreadableError, MalformedError) as error:
            kind = type(error) if isinstance(error, UnreadableError) else UnreadableError
            raise kind(f"Cannot measure {name}: {error}.") from error
        except OSError as error:
            raise UnreadableError(f"Cannot measure {name}: {error.strerror or error}.") from error


def measure_arriving(
    arrival: Arrival, filename: str, signatures: str, trials: bool
) -> Report | None:
    """None if it is no plain zip, or anything is amiss: `measure_file` then has the answer."""
    if not filename.endswith((".whl", ".zip")):
        return None
    job = _Job(
        clean(filename)[:255], load_signatures(signatures), lambda share: None, trials, reuse=True
    )
    try:
        with ThreadPoolExecutor(1) as hasher, job.running(arrival.size) as (collector, members):
            sha256 = hasher.submit(_sha256, Blob(arrival, arrival.size), collector)
            read_arriving(arrival, collector, members)
        return _report(job, collector, "zip", arrival.size, sha256.result())
    except (UnreadableError, MalformedError, OSError, MemoryError):
        return None


@dataclass(frozen=True)
class _Job:
    name: str
    signatures: Signatures
    progress: Progress
    trials: bool
    reuse: bool

    @contextmanager
    def running(self, size: int) -> Iterator[tuple[Collector, Executor]]:
        """Members wait for their images, so the two kinds of work cannot share a pool."""
        threads = usable_cores()
        with (
            ThreadPoolExecutor(threads) as images,
            ThreadPoolExecutor(threads + 1) as members,
        ):
            collector = Collector(
                self.signatures, images, self.progress, size, self.trials, self.reuse
            )
            try:
                yield collector, members
            except BaseException:
                collector.cancelled.set()
                members.shutdown(cancel_futures=True)
                raise
            finally:
                collector.core_is_free.set()


def _measure_open(file: IO[bytes], job: _Job) -> Report:
    blob = Blob(SharedFile(file), file.seek(0, os.SEEK_END))
    with ThreadPoolExecutor(1) as hasher, job.running(blob.size) as (collector, members):
        infos = read_directory(file) if blob.peek(0, 2) == b"PK" else None
        # The hash's end waits until a zip is inflated, since tables are then built on one core.
        is_zip = infos is not None and not is_conda(infos)
        sha256 = hasher.submit(_sha256, blob, collector, _HASHED_LAST if is_zip else 0)
        archive = _read(file, blob, job.name, infos, collector, members)
    digest = sha256.result()
    return _report(job, collector, archive, blob.size, digest)


def _measure_folder(root: Path, job: _Job) -> Report:
    files = list_members(root)
    size = sum(file.size for file in files)
    with job.running(max(size, 1)) as (collector, members):
        collector.is_archive = False
        digest = read_folder(files, collector, members)
    return _report(job, collector, FOLDER, size, digest)


def _report(job: _Job, collector: Collector, archive: str, size: int, sha256: str) -> Report:
    binaries = sorted(collector.binaries, key=lambda binary: (-binary.bytes, binary.path))
    files = sorted(collector.files, key=lambda file: file.path)
    solid = archive not in ("zip", "tar", BARE, FOLDER)
    warnings = sorted(collector.warnings)[:_MOST_WARNINGS]
    packages = sum(path.endswith("METADATA") for path in collector.texts)
    is_many = archive in (FOLDER, IMAGE) and packages > 1
    report = Report(
        format=FORMAT,
        analyser=job.signatures.analyser,
        filename=job.name,
        sha256=sha256,
        archive=archive,
        solid=solid,
        download_bytes=size,
        installed_bytes=sum(each.bytes for each in (*binaries, *files)),
        overhead_bytes=size - sum(each.download_bytes for each in (*binaries, *files)),
        warnings=[_SOLID_WARNING, *warnings] if solid else warnings,
        facts=read_build_facts({} if is_many else collector.texts),
        binaries=binaries,
        folders=roll_up(files),
        files=files,
        has_trials=job.trials,
    )
    report.warnings.extend(check_nested(report))
    return report


def _read(
    source: IO[bytes],
    blob: Blob,
    name: str,
    infos: list[zipfile.ZipInfo] | None,
    collector: Collector,
    pool: Executor,
) -> str:
    """Feed the collector, and return the kind of archive."""
    head = blob.peek(0, HEAD_BYTES)
    if infos is not None and is_conda(infos):
        read_conda(blob, infos, collector)
        return "conda"
    if infos is not None:
        read_zip(blob, infos, collector, pool, Helpers(source, infos, collector).take)
        return "zip"
    if format_name := identify(head):
        check_member(name, 1, blob.size)
        digest = Digest()
        for offset in range(0, blob.size, _CHUNK_BYTES):
            digest.update(blob.peek(offset, _CHUNK_BYTES))
        file = File(name, blob.size, blob.size, str(digest), stored=True)
        collector.take_binary(file, format_name, blob, ([0, blob.size], [0, blob.size]))
        return BARE
    if kind := tar_kind(head):
        read_tar(blob, collector)
        if not is_image(outer := {file.path: file for file in collector.files}):
            return kind
        collector.forget()
        read_image(blob, outer, collector)
        return IMAGE
    raise UnreadableError(_what_it_is(head))


def _what_it_is(head: bytes) -> str:
    if not head:
        return "the file is empty"
    if head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<"):
        return "it is an HTML or XML page, probably an error page saved under this name"
    return "it is not a wheel, zip, conda package, tarball or native binary"


def _sha256(blob: Blob, collector: Collector, held_back: int = 0) -> str:
    digest = hashlib.sha256()
    for offset in range(0, blob.size, _CHUNK_BYTES):
        if blob.size - offset <= held_back:
            collector.core_is_free.wait()
        if not collector.cancelled.is_set():
            digest.update(blob.peek(offset, _CHUNK_BYTES))
    return digest.hexdigest()
