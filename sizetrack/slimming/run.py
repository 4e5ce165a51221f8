"""Slim some inputs together: look at all, refuse what cannot be meant, and only then write."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sizetrack.errors import MalformedError, SizetrackError, UnreadableError
from sizetrack.measure.blob import Blob
from sizetrack.measure.formats import HEAD_BYTES, identify
from sizetrack.measure.pool import usable_cores
from sizetrack.model.archs import in_order, list_archs, pick
from sizetrack.model.gpus.keeping import Keeping
from sizetrack.model.slimmed import LeftAlone, Slimmed
from sizetrack.slimming.files import prepare_folder, prepare_library, walk
from sizetrack.slimming.job import Prepared, SlimJob
from sizetrack.slimming.library import Inspection
from sizetrack.slimming.staging import Staging, sweep
from sizetrack.slimming.verifying import BrokenPromiseError
from sizetrack.slimming.zips import prepare_zip
from sizetrack.text import clean

AnyPath = str | os.PathLike[str]

_MOST_BINARIES = 8  # at once: each takes memory, and in a zip scratch space of its size
_MOST_INPUTS = 4


def slim(
    paths: AnyPath | Iterable[AnyPath],
    keep_archs: str | Iterable[str],
    *,
    output: AnyPath | None = None,
    in_place: bool = False,
    dry_run: bool = False,
    progress: Callable[[float], None] = lambda share: None,
) -> Slimmed:
    """Keep only the GPU code that some GPUs load, in wheels, zips, libraries or folders.

    Give one of `output`, which is a folder, `in_place` and `dry_run`.
    """
    if [output is not None, in_place, dry_run].count(True) != 1:
        raise SizetrackError("Give one of an output folder, in place, and a dry run.")
    keeping = read_keeping([keep_archs] if isinstance(keep_archs, str) else keep_archs)
    named = map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths)
    # A link and its target are one file to change, but two to copy.
    sources = [*{path.absolute() if output else path.resolve(): path for path in named}.values()]
    folder = None if output is None else Path(output)
    with ExitStack() as stack:
        with _told_of(folder or Path()):
            _check_places(sources, folder)
            job = _start(stack, keeping, folder, dry_run, _counting(sources, progress))
        inputs = stack.enter_context(ThreadPoolExecutor(_MOST_INPUTS))
        stack.callback(job.stopped.set)
        prepared = list(inputs.map(lambda source: _prepare(source, job), sources))
        found = Inspection()
        for each in prepared:
            found.add(each.inspection)
        _refuse_unserved(keeping, found)
        files = []
        for source, each in zip(sources, prepared, strict=True):
            with _told_of(source):
                files += each.finish()
    left = [LeftAlone(path, size, reason) for (path, reason), size in found.left.most_common()]
    kept = in_order(arch.name for arch in keeping.archs)
    return Slimmed(files, kept, left, list(_notes(keeping, found)), dry_run)


def read_keeping(texts: Iterable[str]) -> Keeping:
    keeping = Keeping.of(texts)
    others = [arch.name for arch in keeping.archs if arch.kind not in ("sm", "compute")]
    if others or not keeping.archs:
        wrong = f", and not {list_archs(others)}" if others else ""
        raise SizetrackError(f"Name NVIDIA's archs to keep, such as 9.0 or Ampere{wrong}.")
    return keeping


def _check_places(sources: list[Path], output: Path | None) -> None:
    for source in sources:
        if not source.exists():
            raise UnreadableError(f"There is no file or folder {clean(str(source))}.")
        if output and output.resolve() in (source.resolve().parent, source.absolute().parent):
            raise SizetrackError(f"{source} lies in the output folder. Choose another --output.")
    written = {(source.resolve() if source.is_dir() else source).name for source in sources}
    if output and len(written) < len(sources):
        raise SizetrackError("Two inputs have the same name, and would be written to one place.")


def _start(
    stack: ExitStack,
    keeping: Keeping,
    output: Path | None,
    dry_run: bool,
    on_progress: Callable[[int], None],
) -> SlimJob:
    if output:
        if not output.exists():
            output.mkdir(parents=True)
            stack.callback(_remove_if_empty, output)
        sweep(output.iterdir())
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sizetrack-")))
    staging, cores = stack.enter_context(Staging()), usable_cores()
    blocks = stack.enter_context(ThreadPoolExecutor(cores))
    files = stack.enter_context(ThreadPoolExecutor(min(cores, _MOST_BINARIES)))
    return SlimJob(keeping, output, dry_run, scratch, staging, files, blocks, on_progress)


def _remove_if_empty(folder: Path) -> None:
    if not any(folder.iterdir()):
        folder.rmdir()


def _counting(sources: list[Path], progress: Callable[[float], None]) -> Callable[[int], None]:
    files = (
        path for each in sources for path in (walk(each) if each.is_dir() else [each.resolve()])
    )
    total, done, lock = sum(path.lstat().st_size for path in files) or 1, 0, threading.Lock()

    def count(size: int) -> None:
        nonlocal done
        with lock:
            done += size
        progress(min(done / total, 1))

    return count


def _prepare(source: Path, job: SlimJob) -> Prepared:
    with _told_of(source):
        if source.is_dir():
            return prepare_folder(source, job)
        blob = Blob.at(source)
        head = blob.peek(0, HEAD_BYTES)
        if not (job.output or job.dry_run):
            sweep(source.resolve().parent.iterdir())
        if head.startswith(b"PK"):
            return prepare_zip(source, source.name, blob, job)
        if identify(head):
            return prepare_library(source, source.name, blob, job)
        raise UnreadableError("it is not a wheel, zip, folder or library, and is left unchanged")


@contextmanager
def _told_of(source: Path) -> Iterator[None]:
    name = clean(str(source))
    try:
        yield
    except (MalformedError, UnreadableError, BrokenPromiseError) as error:
        raise UnreadableError(f"Cannot slim {name}: {error}.") from error
    except OSError as error:
        place = f" ({clean(str(error.filename))})" if error.filename else ""
        raise UnreadableError(f"Cannot slim {name}: {error.strerror or error}{place}.") from error


def _refuse_unserved(keeping: Keeping, found: Inspection) -> None:
    """Where all GPU code is left alone, nothing changes, and that is the answer."""
    if found.left and not found.fatbins:
        return
    present = {arch for archs in found.fatbins for arch in archs}
    gpus = [arch for arch in keeping.archs if not arch.is_ptx]
    unserved = [arch.name for arch in gpus if not pick(present, arch.gpu)]
    if not (gpus or any(arch.is_ptx for arch in present)):
        unserved = [arch.name for arch in keeping.archs]
    if unserved:
        has = list_archs(arch.name for arch in present) or "no GPU code"
        raise SizetrackError(f"Nothing in the input serves {list_archs(unserved)}: it has {has}.")


def _notes(keeping: Keeping, found: Inspection) -> Iterator[str]:
    total = found.fatbins.total()
    for arch in sorted(keeping.archs) if total else ():
        if arch.is_ptx and not any(each.is_ptx for archs in found.fatbins for each in archs):
            yield "There is no PTX to keep, so later GPUs cannot run it."
        served = sum(count for archs, count in found.fatbins.items() if pick(archs, arch.gpu))
        if not arch.is_ptx and 2 * served < total:
            yield (
                f"Only {served:,} of {total:,} fatbins had code for {arch.with_gpus}. "
                "`sizetrack advise` shows which GPUs the input supports."
            )
