"""Measure one build, be it an archive, a folder or a bare binary."""

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import IO, cast

from sizetrack import cache
from sizetrack.errors import MalformedError, UnreadableError
from sizetrack.measure.archives.folder import list_members, read_folder
from sizetrack.measure.archives.image import is_image, read_image
from sizetrack.measure.archives.tar import is_conda, read_conda, read_tar, tar_kind
from sizetrack.measure.archives.zip import checked_members, read_directory, read_zip
from sizetrack.measure.blob import Blob, BlobReader, SharedFile
from sizetrack.measure.build_facts import read_build_facts
from sizetrack.measure.collector import FIRST_PROCESSES, Collector, Progress
from sizetrack.measure.digests import Digest, sha256_of
from sizetrack.measure.formats import HEAD_BYTES, identify
from sizetrack.measure.members import Measuring, Unpacked
from sizetrack.model.bounds import check_member
from sizetrack.model.nested import check_nested
from sizetrack.model.paths import roll_up
from sizetrack.model.report import BARE, FOLDER, FORMAT, IMAGE, File, Report
from sizetrack.model.signatures import load_signatures
from sizetrack.text import cannot_open, clean

_MOST_WARNINGS = 200
_CHUNK_BYTES = 2**20
_SOLID_WARNING = "The archive is one compressed stream, so download bytes inside it are coarse."


def measure_file(
    path: str | os.PathLike[str],
    *,
    filename: str = "",
    signatures: str = "",
    progress: Progress = lambda share: None,
    trials: bool = True,
    reuse: bool = False,
    platform: str = "",
) -> Report:
    """Measure a wheel, zip, conda package, tarball, container image, folder or bare binary.

    `filename` names the build when the path does not; `signatures` is TOML that extends the
    table of known libraries. `trials` compress samples, from which `advise` learns what
    compression would save; a report that is only compared is seconds quicker without. With `reuse`,
    a zip's large binaries are kept in the cache, and measured once. `platform` chooses among the
    images of a container archive.
    Raises `UnreadableError` with one sentence on bad input.
    """
    is_folder = Path(path).is_dir()
    name = clean(filename or (Path(path).resolve() if is_folder else Path(path)).name)[:255]
    try:
        file = None if is_folder else SharedFile(path)
    except OSError as error:
        raise UnreadableError(cannot_open(path, error)) from error
    load_signatures(signatures)  # a mistake in them is refused before any work
    job = Measuring(signatures, 0, trials, reuse and cache.limit() > 0, not is_folder, platform)
    try:
        if file is None:
            return _measure_folder(Path(path), name, job, progress)
        with closing(file):
            return _measure_archive(Blob(file, file.size), name, job, progress)
    except (UnreadableError, MalformedError) as error:
        kind = type(error) if isinstance(error, UnreadableError) else UnreadableError
        raise kind(f"Cannot measure {name}: {error}.") from error
    except OSError as error:
        raise UnreadableError(f"Cannot measure {name}: {error.strerror or error}.") from error


def _measure_archive(blob: Blob, name: str, job: Measuring, progress: Progress) -> Report:
    with Collector(replace(job, archive_bytes=blob.size), progress) as collector:
        collector.expect(
            blob.size, FIRST_PROCESSES
        )  # its processes start while a directory is read
        archive = _read(blob, name, collector)
        sha256 = collector.pool.submit(sha256_of, blob)
        collector.wait()
        return _report(name, collector, archive, sha256.result())


def _measure_folder(root: Path, name: str, job: Measuring, progress: Progress) -> Report:
    files = list_members(root)
    size = sum(file.size for file in files)
    with Collector(replace(job, archive_bytes=size), progress) as collector:
        return _report(name, collector, FOLDER, read_folder(files, collector))


def _report(name: str, collector: Collector, archive: str, sha256: str) -> Report:
    job, taken, size = collector.job, collector.taken, collector.job.archive_bytes
    binaries = sorted(taken.binaries, key=lambda binary: (-binary.bytes, binary.path))
    files = sorted(taken.files, key=lambda file: file.path)
    solid = archive not in ("zip", "tar", BARE, FOLDER)
    warnings = sorted(taken.warnings)[:_MOST_WARNINGS]
    packages = sum(path.endswith("METADATA") for path in taken.texts)
    is_many = archive in (FOLDER, IMAGE) and packages > 1
    report = Report(
        format=FORMAT,
        analyser=job.signatures.analyser,
        filename=name,
        sha256=sha256,
        archive=archive,
        solid=solid,
        download_bytes=size,
        installed_bytes=sum(each.bytes for each in (*binaries, *files)),
        overhead_bytes=size - sum(each.download_bytes for each in (*binaries, *files)),
        warnings=[_SOLID_WARNING, *warnings] if solid else warnings,
        facts=read_build_facts({} if is_many else taken.texts, taken.imported),
        binaries=binaries,
        folders=roll_up(files),
        files=files,
        has_trials=job.trials,
    )
    report.warnings.extend(check_nested(report))
    return report


def _read(blob: Blob, name: str, collector: Collector) -> str:
    """Feed the collector, and return the kind of archive."""
    head = blob.peek(0, HEAD_BYTES)
    if head.startswith(b"PK"):
        infos = checked_members(read_directory(cast(IO[bytes], BlobReader(blob))))
        if not is_conda(infos):
            read_zip(blob, infos, collector)
            return "zip"
        collector.expect(blob.size)
        read_conda(blob, infos, collector)
        return "conda"
    collector.expect(blob.size)
    if format_name := identify(head):
        check_member(name, 1, blob.size)
        digest = Digest()
        for chunk in blob.chunks(_CHUNK_BYTES):
            digest.update(chunk)
        file = File(name, blob.size, blob.size, str(digest), stored=True)
        collector.take_unpacked(Unpacked(file, format_name, ([0, blob.size], [0, blob.size]), blob))
        return BARE
    if kind := tar_kind(head):
        read_tar(blob, collector)
        if not is_image(outer := {file.path: file for file in collector.taken.files}):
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
