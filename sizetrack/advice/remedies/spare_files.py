"""Files that an installation can do without, by what they are for."""

import fnmatch
import re
from collections.abc import Iterable, Iterator, Sequence

from sizetrack.advice.options import Anatomy, Harm, Option
from sizetrack.advice.toolchains import excluding
from sizetrack.model.file_types import FileTypes, suffix_of
from sizetrack.model.grouping import grouped
from sizetrack.model.paths import python_of
from sizetrack.model.purposes import (
    DATA,
    DEBUG_FILES,
    GENERATED,
    OTHER_PYTHONS,
    SOURCES,
    is_spare,
    load_purposes,
    purpose_of,
)
from sizetrack.model.quantities import Sizes
from sizetrack.model.report import File
from sizetrack.text import count_of

_MUCH, _LARGE_FILE = 0.1, 0.02  # of the build
_OF_PYTHON = re.compile(r"\.py$|\.dist-info/")
_ELSEWHERE = (
    "Leave out those that nothing uses. Put the others in an optional package, or fetch them on "
    "first use."
)


def leave_out_by_purpose(build: Anatomy) -> Iterator[Option]:
    types, table = FileTypes(build.report), load_purposes()
    by_type = grouped(build.files, types.of)
    sources = by_type.get(SOURCES, [])
    if types.are_generated(sources):
        by_type[GENERATED], by_type[SOURCES] = sources, []
    else:
        by_type[GENERATED] = [file for file in sources if types.are_generated([file])]
        by_type[SOURCES] = [file for file in sources if not types.are_generated([file])]
    for name, purpose in table.items():
        alike = by_type.get(name, [])
        files = alike if name == OTHER_PYTHONS else _unused(build, alike)
        if files and purpose.remedy:
            largest = max(files, key=lambda file: file.bytes).path
            plural = name if name in (OTHER_PYTHONS, SOURCES) else ""
            text = f"{count_of(len(files), purpose.one, plural)}; the largest is {largest}"
            yield Option(
                purpose.remedy,
                "",
                build.leaving_out(files),
                Harm[purpose.harm],
                f"Leave out {text if len(files) > 1 else f'the {purpose.one} {largest}'}.",
                excluding(build.backend, *_globs(build, files, alike)),
                purpose.catch,
            )


def move_data(build: Anatomy) -> Iterator[Option]:
    if files := _if_much(build, _data_files(build)):
        yield Option(
            "move_data",
            "",
            build.leaving_out(files),
            Harm.UNPLANNED,
            f"Move {count_of(len(files), 'data file')} out of the wheel; "
            f"the largest is {files[0].path}.",
            _ELSEWHERE,
            "Which of them the package opens cannot be told from the wheel.",
        )


def compress_data(build: Anatomy) -> Iterator[Option]:
    loose = (f for f in _data_files(build) if not f.stored and f.download_bytes * 2 < f.bytes)
    if files := _if_much(build, loose):
        left = {f.path: (f.download_bytes / f.bytes, 1.0) for f in files}
        yield Option(
            "compress_data",
            "",
            {p: left[f.path] for f in files for p in build.portions_in(f) if p.role == "file"},
            Harm.UNPLANNED,
            f"Ship {count_of(len(files), 'data file')} compressed; the largest is {files[0].path}.",
            "Compress them with gzip, and read them with gzip.open().",
            "The download stays as large, and each read takes longer.",
            estimate=True,
        )


def move_programs(build: Anatomy) -> Iterator[Option]:
    """Unless the wheel exists to carry one."""
    binaries = [b for b in build.report.binaries if b.format in ("elf", "macho", "pe")]
    programs = [b for b in binaries if suffix_of(b.path) in ("", "exe") and not b.facts.soname]
    if len(binaries) > 1 and (files := _if_much(build, programs)):
        yield Option(
            "move_programs",
            "",
            build.leaving_out(files),
            Harm.UNPLANNED,
            f"Move {count_of(len(files), 'program')} out of the wheel; "
            f"the largest is {files[0].path}.",
            _ELSEWHERE,
            "Which of them the package starts cannot be told from the wheel.",
        )


def _data_files(build: Anatomy) -> Iterator[File]:
    """Data is known by its suffix, or by being large and nothing else."""
    types = FileTypes(build.report)
    for file in build.report.files or ():
        purpose = purpose_of(file.path)[0]
        is_large = (
            not is_spare(file.path) and file.bytes >= build.report.installed_bytes * _LARGE_FILE
        )
        if (
            (purpose == DATA or is_large)
            and types.of(file) != DEBUG_FILES
            and not _OF_PYTHON.search(file.path)
        ):
            yield file


def _if_much(build: Anatomy, found: Iterable[File]) -> list[File]:
    """The largest first, or none."""
    files = sorted(found, key=lambda file: -file.bytes)
    sizes, report = Sizes.of(*files), build.report
    is_much = sizes.installed >= report.installed_bytes * _MUCH
    return files if is_much or sizes.download >= report.download_bytes * _MUCH else []


def _unused(build: Anatomy, files: Sequence[File]) -> list[File]:
    """Without those that the rest of the build imports or links."""
    paths, imported = {file.path for file in files}, build.report.facts.imported
    needed = build.needed_by(b for b in build.report.binaries if b.path not in paths)
    kept, every = tuple(imported or ()), {file.path for file in build.files}
    tops = {f"{top}/" for purpose in load_purposes().values() for top in purpose.top}

    def is_used(file: File) -> bool:
        name, folder = file.path.rpartition("/")[2], purpose_of(file.path)[1]
        if folder in tops and f"{folder}__init__.py" in every:
            return True  # a package that is called `build`
        if imported is None and name.endswith(".py") and not name.startswith("test_"):
            return True  # the report is from before imports were read
        if name.endswith(".pyc") and "__pycache__/" not in file.path:
            return file.path[:-1] not in every  # with no source beside it, it is the module
        return name in needed or any(f"/{each}" in f"/{file.path}" for each in kept)

    return [file for file in files if not is_used(file)]


def _globs(
    build: Anatomy, files: list[File], of_purpose: list[File]
) -> tuple[list[str], list[str]]:
    """Folders and names, the largest first. None takes a file for another purpose with it."""
    going = {file.path for file in files}
    others = (file.path for file in build.files if not purpose_of(file.path)[1])
    staying = {path.rpartition("/")[2] for path in others if path not in going}
    used = {file.path for file in of_purpose} - going
    folders, names = [], []
    for (folder, name), alike in sorted(
        grouped(files, _glob_of).items(), key=lambda item: -sum(file.bytes for file in item[1])
    ):
        if folder and not any(path.startswith(folder) for path in used):
            folders.append(folder)
        elif name and not fnmatch.filter(staying, name):
            names.append(name)
        else:
            names += [f.path.rpartition("/")[2] for f in sorted(alike, key=lambda f: -f.bytes)]
    return folders, names


def _glob_of(file: File) -> tuple[str, str]:
    purpose, folder = purpose_of(file.path)
    name = file.path.rpartition("/")[2]
    if folder or python_of(name):
        return folder, "" if folder else f"*.{name.partition('.')[2]}"
    globs = load_purposes()[purpose].names if purpose else []
    return "", next((glob for glob in globs if fnmatch.fnmatchcase(name, glob)), "")
