"""Slim a library on disk, or all those of a folder or an installed environment."""

import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sizetrack.errors import SizetrackError
from sizetrack.measure.blob import Blob
from sizetrack.measure.formats import HEAD_BYTES, identify
from sizetrack.model.grouping import grouped
from sizetrack.model.slimmed import SlimmedFile
from sizetrack.slimming.fatbins import Trimmed
from sizetrack.slimming.installed import Installation, records_above
from sizetrack.slimming.job import Prepared, SlimJob
from sizetrack.slimming.library import Inspection, inspect, inspect_member, slim_library
from sizetrack.slimming.splicing import CHUNK_BYTES
from sizetrack.slimming.staging import is_unfinished, put_in_place, refuse_to_replace, sweep
from sizetrack.text import clean

_SMALL_WHEEL_BYTES = 2**22  # such as those that pip and virtualenv carry


@dataclass(frozen=True)
class _Found:
    names: list[Path]  # hard links to one file
    inspection: Inspection
    would_change: bool


def prepare_library(source: Path, name: str, blob: Blob, job: SlimJob) -> Prepared:
    inspection, fatbins = inspect(name, blob, identify(blob.peek(0, HEAD_BYTES)) or "", job.keeping)
    target = job.output / name if job.output else source.resolve()
    staged, size = None, blob.size
    if fatbins:
        staged, size = _stage(source, target.parent, job)
    elif job.output:
        staged = job.staging.write(job.output, blob.chunks(CHUNK_BYTES))
    if staged and job.output:
        refuse_to_replace(staged, target)
    job.advance(blob.size)

    def finish() -> list[SlimmedFile]:
        if staged and job.output:
            put_in_place(staged, target, source)
        elif staged:
            installation = Installation(records_above(target))
            installation.note_originals({target: target}, job)
            put_in_place(staged, target, target)
            installation.refresh([target], job)
        row = _row(name if job.dry_run else str(target), size, blob.size, name)
        return [row] if staged or job.dry_run else []

    return Prepared(inspection, finish)


def prepare_folder(root: Path, job: SlimJob) -> Prepared:
    """Its libraries are written only at the end, a few at a time, so that little disk is needed."""
    target = job.output / root.resolve().name if job.output else root
    if job.output and (
        os.path.lexists(target) or job.output.resolve().is_relative_to(root.resolve())
    ):
        raise SizetrackError(f"{target} exists, or lies in the input. Choose another --output.")
    paths, inspection = list(walk(root)), Inspection()
    files = [path for path in paths if path.is_file() and not is_unfinished(path.name)]
    for link in (path for path in files if path.is_symlink() and ".so" in path.name):
        if not link.resolve().is_relative_to(root.resolve()):
            inspection.left[clean(str(link)), "it is a link to outside"] = link.stat().st_size
    regular = (path for path in files if not path.is_symlink())
    found = list(job.files.map(lambda n: _look_at(n, job), grouped(regular, _identity).values()))
    for each in found:
        inspection.add(each.inspection)
    changing = sorted(
        (f.names for f in found if f.would_change), key=lambda n: -n[0].stat().st_size
    )

    def finish() -> list[SlimmedFile]:
        if job.output:
            shutil.copytree(root, target, symlinks=True, copy_function=_copy_unless(changing))
        inside = [target / path.relative_to(root) for path in files if path.name == "RECORD"]
        installation = Installation(inside if job.output else inside + records_above(root))
        if not job.dry_run:
            sweep(paths if target == root else ())
            originals = {
                target / path.relative_to(root): path for names in changing for path in names
            }
            installation.note_originals(originals, job)
        try:
            rows = list(job.files.map(lambda names: _replace(names, root, target, job), changing))
        finally:
            if not job.dry_run:
                candidates = (p for each in found if each.inspection.fatbins for p in each.names)
                installation.refresh([target / path.relative_to(root) for path in candidates], job)
        return rows

    return Prepared(inspection, finish)


def walk(root: Path) -> Iterator[Path]:
    """Links to folders are not followed."""

    def refuse(error: OSError) -> None:
        raise error

    for folder, folders, names in os.walk(root, onerror=refuse):
        folders.sort()
        yield from (Path(folder, name) for name in sorted(names))


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _look_at(names: list[Path], job: SlimJob) -> _Found:
    blob, label = Blob.at(names[0]), clean(str(names[0]))
    inspection, fatbins = Inspection(), list[Trimmed]()
    if format_name := identify(blob.peek(0, HEAD_BYTES)):
        inspection, fatbins = inspect_member(label, blob, format_name, job.keeping)
    elif label.endswith(".whl") and blob.size > _SMALL_WHEEL_BYTES:
        inspection.left[label, "it is a wheel: name it by itself"] = blob.size
    job.advance(0 if fatbins else blob.size)
    return _Found(names, inspection, bool(fatbins))


def _stage(source: Path, folder: Path, job: SlimJob) -> tuple[Path | None, int]:
    """The checked file, unless this is a dry run, and its size."""
    blob = Blob.at(source)
    library = slim_library(blob, inspect("", blob, "elf", job.keeping)[1], job.keeping)
    staged = None if job.dry_run else job.staging.write(folder, library.blob.chunks(CHUNK_BYTES))
    library.promise.check(Blob.at(staged) if staged else library.blob)
    return staged, library.blob.size


def _replace(names: list[Path], root: Path, target: Path, job: SlimJob) -> SlimmedFile:
    job.advance(0)
    first, *others = (target / path.relative_to(root) for path in names)
    before = names[0].stat().st_size
    staged, size = _stage(names[0], first.parent, job)
    if staged:
        put_in_place(staged, first, names[0])
        for other in others:
            os.link(first, link := job.staging.new(other.parent))
            put_in_place(link, other)
    job.advance(before)
    return _row(str(first), size, before, str(names[0]))


def _row(path: str, size: int, before: int, source: str) -> SlimmedFile:
    return SlimmedFile(clean(path), size, size, before - size, before - size, clean(source))


def _copy_unless(changing: list[list[Path]]) -> Callable[[str, str], object]:
    skipped = {path for names in changing for path in names}
    return lambda old, new: Path(old) in skipped or shutil.copy2(old, new)
