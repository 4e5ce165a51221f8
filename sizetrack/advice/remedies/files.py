"""Files that a build holds more than once, or in too many pieces."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from sizetrack.advice.options import Anatomy, Harm, Option, Suggestion
from sizetrack.model.digests import MIN_COPY_BYTES
from sizetrack.model.grouping import grouped
from sizetrack.model.paths import folder_of, is_extension, python_of, stable_path
from sizetrack.model.report import Binary, File
from sizetrack.model.siblings import same_code
from sizetrack.sizes import format_size
from sizetrack.text import count_of

_MUCH_OVERHEAD, _MANY_FILES = 0.1, 1000


def remove_duplicates(build: Anatomy) -> Iterator[Option]:
    large = [file for file in build.files if file.bytes >= MIN_COPY_BYTES]
    originals = _originals(build, grouped(large, lambda file: file.digest).values())
    needed = build.needed_by(build.report.binaries)
    originals = [pair for pair in originals if not _is_asked_for(*pair, needed)]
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
    distinct = {
        b.digest: b
        for b in build.report.binaries
        if b.facts.code_digest and not is_extension(b.path)
    }
    if twins := _originals(build, grouped(distinct.values(), same_code).values()):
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


def try_fewer_files(build: Anatomy) -> Iterator[Suggestion]:
    report = build.report
    is_much = report.overhead_bytes >= report.download_bytes * _MUCH_OVERHEAD
    if report.archive == "zip" and is_much and len(build.files) >= _MANY_FILES:
        folder, count = Counter(folder_of(file.path) for file in build.files).most_common(1)[0]
        yield Suggestion(
            "fewer_files",
            f"Merge small files, such as the {count:,} in {folder}. The archive's own headers are "
            f"{format_size(report.overhead_bytes)} of the download.",
            "Where they are generated, generate one module or one data file instead.",
            "Each file is compressed by itself, so they also pack better together. Paths change.",
        )


def _originals(build: Anatomy, groups: Iterable[Sequence[File]]) -> list[tuple[File, File]]:
    """Each spare file, with the one that stays: the one that the loader asks for."""
    needed = build.needed_by(build.report.binaries)

    def claim(file: File) -> tuple[bool, bool, int]:
        name = file.path.rpartition("/")[2]
        soname = file.facts.soname.rpartition("/")[2] if isinstance(file, Binary) else ""
        return name == soname, name in needed, -len(file.path)

    pairs = []
    for alike in groups:
        kept = max(alike, key=claim)
        pairs += [(file, kept) for file in alike if file is not kept]
    return pairs


def _is_asked_for(copy: File, original: File, needed: set[str]) -> bool:
    """Python imports it, or the loader needs it by a name that the original does not have."""
    name = copy.path.rpartition("/")[2]
    is_linked = name in needed and not original.path.endswith(f"/{name}")
    is_module = name.endswith(".py") or is_extension(name)
    return is_linked or (is_module and ".data/data/" not in copy.path)


def _were_links(copy: File, original: File) -> bool:
    same_python = python_of(copy.path) == python_of(original.path)
    return stable_path(copy.path) == stable_path(original.path) and same_python
