"""Causes that need no look inside a file: copies, files that came or went, and other files."""

from collections.abc import Sequence
from math import inf

from sizetrack.explain.ledger import Entry, Ledger
from sizetrack.explain.pairing.files import Copy, F, find_copies, pair_other_files
from sizetrack.explain.pairing.groups import Group
from sizetrack.model.comparison import Kind
from sizetrack.model.file_types import EXTENSIONS, FileTypes
from sizetrack.model.grouping import grouped
from sizetrack.model.paths import folder_of, is_extension
from sizetrack.model.purposes import GENERATED, SOURCES, is_spare
from sizetrack.model.quantities import Sizes
from sizetrack.model.report import HOST, Binary, File, Report, Size
from sizetrack.model.siblings import Family, pattern_of

CONTENTS = {"gpu": "GPU code", "debug": "debug information", "symtab": "symbol tables"}

# A file this large is a cause by itself; smaller ones are told by folder.
_NOTABLE_BYTES = 10**6
# This many files of one type are told as that type, and this many small binaries by folder.
_MANY_OF_A_TYPE, _MANY_BINARIES = 3, 20
_STANDS_OUT = 0.25  # among extension modules, or inside a bundled library


def post_copies(ledger: Ledger, copies: Sequence[Copy[F]], sign: int) -> None:
    for copy in copies:
        note = f"same {'code ' if copy.is_twin else ''}as {copy.original.path}"
        entry = Entry(Sizes.of(copy.file) * sign, copy.file.path, note=note, copy=copy)
        ledger.post("duplicate_files", copy.file.path, entry)


def post_other_files(ledger: Ledger, old: Report, new: Report) -> tuple[list[File], list[File]]:
    """Files that are not binaries. Returns those that only the old, and only the new, build has."""
    if old.files is None or new.files is None:
        for folder in old.folders | new.folders:
            before, after = (Sizes.of(r.folders.get(folder, Size(0, 0))) for r in (old, new))
            ledger.post("other_files", folder, Entry(after - before, folder))
        return [], []
    pairing = pair_other_files(old.files, new.files)
    _post_pairs(ledger, pairing.pairs, FileTypes(old), FileTypes(new))
    gone = _without_copies(ledger, pairing.gone, [a for a, _ in pairing.pairs], -1)
    return gone, _without_copies(ledger, pairing.new, [b for _, b in pairing.pairs], 1)


def _without_copies(
    ledger: Ledger, unpaired: list[File], paired: list[File], sign: int
) -> list[File]:
    """A copy that came or went with its original is told by its purpose, if it has one."""
    unique, copies = find_copies(unpaired, paired)
    staying = {file.path for file in paired}
    for copy in copies:
        if copy.original.path not in staying and is_spare(copy.file.path):
            unique.append(copy.file)
        else:
            post_copies(ledger, [copy], sign)
    return unique


def _post_pairs(
    ledger: Ledger, pairs: list[tuple[File, File]], old_types: FileTypes, new_types: FileTypes
) -> None:
    changed = []
    for a, b in pairs:
        if a.digest != b.digest:
            changed.append((a, b))
        elif a.download_bytes != b.download_bytes:
            ledger.post("archive_compression", "", Entry(Sizes.of(b) - Sizes.of(a), b.path))

    def type_of(pair: tuple[File, File]) -> str:
        return max(old_types.of(pair[0]), new_types.of(pair[1]))

    for name, alike in grouped(changed, type_of).items():
        before, after = [a for a, _ in alike], [b for _, b in alike]
        if name == SOURCES and old_types.are_generated(before) and new_types.are_generated(after):
            name = GENERATED
        for a, b in alike:
            by_type = name and len(alike) >= _MANY_OF_A_TYPE
            subject = name if by_type else min(folder_of(a.path), folder_of(b.path))
            extents = Sizes.of(a), Sizes.of(b)
            entry = Entry(extents[1] - extents[0], b.path)
            ledger.post_change("other_files", subject, entry, (a, b), extents)


def post_unpaired(
    ledger: Ledger,
    files: Sequence[File],
    report: Report,
    families: dict[str, Family],
    foreign_libraries: set[str],
    sign: int,
) -> None:
    """`files` of `report` came (+1) or went (-1). The other build lacks `foreign_libraries`."""
    file_kind: Kind = "file_added" if sign > 0 else "file_removed"
    library_kind: Kind = "component_added" if sign > 0 else "component_removed"
    others = []
    for file in files:
        if isinstance(file, Binary) and file.facts.bundled in foreign_libraries:
            _post_whole(ledger, library_kind, file.facts.bundled, file, sign)
        else:
            others.append(file)
    for subject, members in _by_subject(others, FileTypes(report), families).items():
        for file in members:
            _post_whole(ledger, file_kind, subject, file, sign)


def _by_subject(
    files: list[File], types: FileTypes, families: dict[str, Family]
) -> dict[str, list[File]]:
    """By type where there are many of one, else by family, else by path or folder."""
    subjects: dict[str, list[File]] = {}
    untyped = []
    for name, alike in grouped(files, types.of).items():
        if name == SOURCES and types.are_generated(alike):
            subjects[GENERATED] = alike
        elif name and len(alike) >= _MANY_OF_A_TYPE:
            subjects[name] = alike
        else:
            untyped += alike
    single = []
    for family, members in grouped(untyped, lambda file: families.get(file.path)).items():
        if family and len(members) > 1:
            subjects.setdefault(pattern_of([file.path for file in members]), []).extend(members)
        else:
            single += members
    if len(modules := _small_extensions(single)) >= _MANY_OF_A_TYPE:
        subjects[EXTENSIONS] = list(modules.values())
        single = [file for file in single if file.path not in modules]
    for folder, members in grouped(single, lambda file: folder_of(file.path)).items():
        few_binaries = sum(isinstance(file, Binary) for file in members) < _MANY_BINARIES
        for file in members:
            alone = file.bytes >= _NOTABLE_BYTES or (few_binaries and isinstance(file, Binary))
            subjects.setdefault(file.path if alone else folder, []).append(file)
    return subjects


def _small_extensions(files: list[File]) -> dict[str, File]:
    modules = [file for file in files if is_extension(file.path)]
    large = max(sum(file.bytes for file in modules) * _STANDS_OUT, _NOTABLE_BYTES)
    return {file.path: file for file in modules if file.bytes < large}


def _post_whole(ledger: Ledger, kind: Kind, subject: str, file: File, sign: int) -> None:
    if not isinstance(file, Binary):
        ledger.post(kind, subject, Entry(Sizes.of(file) * sign, file.path))
        return
    group = Group((), (file,)) if sign > 0 else Group((file,), ())
    # What a bundled library need not have brought is a cause of its own.
    least = max(file.bytes * _STANDS_OUT, _NOTABLE_BYTES) if file.facts.bundled else inf
    padding = Sizes.of(*file.padding)
    for cell in file.cells:
        change, expanded = Sizes.of(cell) * sign, cell.expanded_bytes * sign
        if cell.role == "debug" and cell.bytes >= least:
            ledger.post("debug_info", "", Entry(change, file.path, group, HOST))
            continue
        is_the_rest = cell.role == "host" and cell.component == file.facts.bundled
        if is_the_rest and least <= padding.installed <= cell.bytes:
            ledger.post("padding", "", Entry(padding * sign, file.path, group, HOST))
            change -= padding * sign
        note = CONTENTS.get(cell.role, "")
        entry = Entry(change, file.path, group, cell.arch, cell.component, "", note, expanded)
        ledger.post(kind, subject, entry)
