"""Measure one file, be it an archive or a bare binary."""

import hashlib
import os
import struct
import zipfile
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import IO

from isal import isal_zlib

from sizetrack.errors import MalformedError, UnreadableError
from sizetrack.measure.archives.tar import is_conda, read_conda, read_tar, tar_kind
from sizetrack.measure.archives.zip import read_zip
from sizetrack.measure.blob import Blob, SharedFile
from sizetrack.measure.bounds import check_member
from sizetrack.measure.build_facts import read_build_facts
from sizetrack.measure.formats import HEAD_BYTES, identify
from sizetrack.measure.members import Collector, Progress, file_digest
from sizetrack.measure.paths import roll_up
from sizetrack.measure.report import BARE, FORMAT, File, Report
from sizetrack.measure.signatures import load_signatures
from sizetrack.text import clean

_MOST_THREADS = 8
_MOST_WARNINGS = 200
_CHUNK_BYTES = 2**22
_SOLID_WARNING = "The archive is one compressed stream, so download bytes inside it are coarse."


def measure_file(
    path: str | os.PathLike[str],
    *,
    filename: str = "",
    signatures: str = "",
    progress: Progress = lambda share: None,
    trials: bool = False,
) -> Report:
    """Measure a wheel, zip, conda package, tarball or bare binary.

    `filename` names the build when the path does not; `signatures` is TOML that extends the
    table of known libraries. `trials` takes some seconds to compress samples, so that `advise` need
    not estimate those savings. Raises `UnreadableError` with one sentence on bad input.
    """
    name = clean(filename or Path(path).name)[:255]
    try:
        file = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise UnreadableError(f"Cannot open {clean(str(path))}: {error.strerror}.") from error
    try:
        with file:
            return _measure(file, name, signatures, progress, trials)
    except (UnreadableError, MalformedError) as error:
        kind = type(error) if isinstance(error, UnreadableError) else UnreadableError
        raise kind(f"Cannot measure {name}: {error}.") from error
    except OSError as error:
        raise UnreadableError(f"Cannot measure {name}: {error.strerror or error}.") from error


def _measure(
    file: IO[bytes], name: str, additions: str, progress: Progress, trials: bool
) -> Report:
    signatures = load_signatures(additions)
    blob = Blob(SharedFile(file), file.seek(0, os.SEEK_END))
    threads = min(_usable_cores(), _MOST_THREADS)
    # Members wait for their images, so the two kinds of work cannot share a pool.
    with ThreadPoolExecutor(threads) as images, ThreadPoolExecutor(threads + 1) as members:
        collector = Collector(signatures, images, progress, blob.size, trials)
        try:
            infos = _zip_directory(file) if blob.peek(0, 2) == b"PK" else None
            sha256 = images.submit(_sha256, blob, collector)
            archive = _read(blob, name, infos, collector, members)
            digest = sha256.result()
        except BaseException:
            collector.cancelled.set()
            members.shutdown(cancel_futures=True)
            raise

    binaries = sorted(collector.binaries, key=lambda binary: (-binary.bytes, binary.path))
    files = sorted(collector.files, key=lambda file: file.path)
    solid = archive not in ("zip", "tar", BARE)
    warnings = sorted(collector.warnings)[:_MOST_WARNINGS]
    return Report(
        format=FORMAT,
        analyser=signatures.analyser,
        filename=name,
        sha256=digest,
        archive=archive,
        solid=solid,
        download_bytes=blob.size,
        installed_bytes=sum(each.bytes for each in (*binaries, *files)),
        overhead_bytes=blob.size - sum(each.download_bytes for each in (*binaries, *files)),
        warnings=[_SOLID_WARNING, *warnings] if solid else warnings,
        facts=read_build_facts(collector.texts),
        binaries=binaries,
        folders=roll_up(files),
        files=files,
    )


def _read(
    blob: Blob, name: str, infos: list[zipfile.ZipInfo] | None, collector: Collector, pool: Executor
) -> str:
    """Feed the collector, and return the kind of archive."""
    head = blob.peek(0, HEAD_BYTES)
    if infos is not None and is_conda(infos):
        read_conda(blob, infos, collector)
        return "conda"
    if infos is not None:
        read_zip(blob, infos, collector, pool)
        return "zip"
    if format_name := identify(head):
        check_member(name, 1, blob.size)
        crc = 0
        for offset in range(0, blob.size, _CHUNK_BYTES):
            crc = isal_zlib.crc32(blob.peek(offset, _CHUNK_BYTES), crc)
        file = File(name, blob.size, blob.size, file_digest(crc, blob.size), stored=True)
        collector.take_binary(file, format_name, blob, ([0, blob.size], [0, blob.size]))
        return BARE
    if kind := tar_kind(head):
        read_tar(blob, collector)
        return kind
    raise UnreadableError(_what_it_is(head))


def _zip_directory(file: IO[bytes]) -> list[zipfile.ZipInfo]:
    try:
        return zipfile.ZipFile(file).infolist()
    except (
        zipfile.BadZipFile,
        NotImplementedError,
        ValueError,
        OverflowError,
        struct.error,
    ) as error:
        raise UnreadableError(
            "the zip is truncated or corrupt (its directory cannot be read)"
        ) from error


def _what_it_is(head: bytes) -> str:
    if not head:
        return "the file is empty"
    if head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<"):
        return "it is an HTML or XML page, probably an error page saved under this name"
    return "it is not a wheel, zip, conda package, tarball or native binary"


def _sha256(blob: Blob, collector: Collector) -> str:
    digest = hashlib.sha256()
    for offset in range(0, blob.size, _CHUNK_BYTES):
        if not collector.cancelled.is_set():
            digest.update(blob.peek(offset, _CHUNK_BYTES))
    return digest.hexdigest()


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
