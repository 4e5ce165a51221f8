"""Files that can be left out: copies, and what no installation uses."""

from collections.abc import Iterable, Iterator, Sequence

from sizetrack.advice.options import Anatomy, Harm, Option
from sizetrack.explain.file_types import (
    ARCHIVES,
    OTHER_PYTHONS,
    SOURCES,
    FileTypes,
    is_in_tests,
)
from sizetrack.explain.pairing.files import MIN_COPY_BYTES
from sizetrack.model.grouping import grouped
from sizetrack.model.paths import python_of, stable_path
from sizetrack.model.report import Binary, File
from sizetrack.text import count_of

_EXCLUDE = (
    "Exclude them from the wheel: exclude_package_data (setuptools), wheel.exclude "
    "(scikit-build-core), or no install() rule for them (CMake)."
)


def remove_duplicates(build: Anatomy) -> Iterator[Option]:
    large = [file for file in _all_files(build) if file.bytes >= MIN_COPY_BYTES]
    originals = _originals(build, grouped(large, lambda file: file.digest).values())
    if not originals:
        return
    largest, kept = max(originals, key=lambda pair: pair[0].bytes)
    # Only what were symlinks are sure to be spare: another folder or name may be looked for.
    links = sum(copy.bytes for copy, its in originals if _were_links(copy, its))
    is_safe = links >= sum(copy.bytes for copy, _ in originals) * 0.99
    yield Option(
        "remove_duplicates",
        "",
        build.leaving_out(copy for copy, _ in originals),
        Harm.NONE if is_safe else Harm.WORK,
        f"Remove {count_of(len(originals), 'identical copy', 'identical copies')}; the largest, "
        f"{largest.path}, repeats {kept.path}, which stays.",
        "Ship each library once, under its soname: a wheel stores symlinks as copies. "
        "In CMake, install it with NAMELINK_SKIP and give it no VERSION."
        if isinstance(largest, Binary)
        else "Ship each of these files once.",
        "Whatever opens or links a removed name must use the one that stays.",
    )


def remove_twins(build: Anatomy) -> Iterator[Option]:
    def sameness(binary: Binary) -> object:
        digests = binary.facts.code_digest, binary.facts.data_digest
        return *digests, stable_path(binary.name), python_of(binary.path)

    distinct = {
        b.digest: b for b in build.report.binaries if b.facts.code_digest and b.facts.soname
    }
    if twins := _originals(build, grouped(distinct.values(), sameness).values()):
        largest, kept = max(twins, key=lambda pair: pair[0].bytes)
        yield Option(
            "remove_twins",
            "",
            build.leaving_out(twin for twin, _ in twins),
            Harm.WORK,
            f"Remove {count_of(len(twins), 'twin')}, the same code patched another way; "
            f"the largest, {largest.path}, repeats {kept.path}.",
            "Link everything against one copy before auditwheel repair. A second hash in a name "
            "means that a library from an already repaired wheel was bundled again.",
            "Whatever needs a removed name must be linked against the one that stays.",
        )


def leave_out_by_type(build: Anatomy) -> Iterator[Option]:
    types = FileTypes(build.report)
    by_type = grouped(_all_files(build), types.of)
    sources = by_type.get(SOURCES, [])
    if not types.are_generated(sources):
        sources = [file for file in sources if types.are_generated([file])]
    tests = [file for file in _all_files(build) if is_in_tests(file.path)]
    for kind, noun, files, harm, how, catch in (
        (
            "drop_generated_sources",
            "generated source",
            sources,
            Harm.NONE,
            f"{_EXCLUDE} Or have Cython write them to the build folder (build_dir).",
            "None, unless the package compiles them at run time. The sdist can keep them.",
        ),
        (
            "drop_other_pythons",
            "extension for another Python",
            by_type.get(OTHER_PYTHONS, []),
            Harm.NONE,
            "Clean the build folder and the source tree between the builds for different Pythons.",
            "None: the Python that this wheel is tagged for can never load them.",
        ),
        (
            "drop_static_archives",
            "static archive",
            by_type.get(ARCHIVES, []),
            Harm.TO_DEVELOPERS,
            _EXCLUDE,
            "Python cannot load them, but whoever links against this package needs another source.",
        ),
        (
            "drop_tests",
            "test file",
            tests,
            Harm.TO_DEVELOPERS,
            _EXCLUDE,
            "Users can no longer run the tests of the installed package.",
        ),
    ):
        if files:
            largest = max(files, key=lambda file: file.bytes)
            plural = "extensions for other Pythons" if kind == "drop_other_pythons" else ""
            text = f"Leave out {count_of(len(files), noun, plural)}; the largest is {largest.path}."
            if len(files) == 1:
                text = f"Leave out the {noun} {largest.path}."
            yield Option(kind, "", build.leaving_out(files), harm, text, how, catch)


def _all_files(build: Anatomy) -> list[File]:
    return [*build.report.binaries, *(build.report.files or ())]


def _originals(build: Anatomy, groups: Iterable[Sequence[File]]) -> list[tuple[File, File]]:
    """Each spare file, with the one that stays: the one that the loader asks for."""
    needed = {name.rpartition("/")[2] for b in build.report.binaries for name in b.facts.needed}

    def claim(file: File) -> tuple[bool, bool, int]:
        name = file.path.rpartition("/")[2]
        soname = file.facts.soname.rpartition("/")[2] if isinstance(file, Binary) else ""
        return name == soname, name in needed, -len(file.path)

    pairs = []
    for alike in groups:
        kept = max(alike, key=claim)
        pairs += [(file, kept) for file in alike if file is not kept]
    return pairs


def _were_links(copy: File, original: File) -> bool:
    same_python = python_of(copy.path) == python_of(original.path)
    return stable_path(copy.path) == stable_path(original.path) and same_python
