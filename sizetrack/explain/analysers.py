"""What an earlier analyser could not see must not read as a cause.

The first took the GPU code of Intel and Apple for host bytes. The second did not know AMD's modes,
kpack archives, Tile IR or concatenated images.
"""

from dataclasses import dataclass

from msgspec import structs

from sizetrack.model.archs import UNKNOWN_TARGET, Arch, is_misread
from sizetrack.model.paths import folder_of, stable_path
from sizetrack.model.report import (
    HOST,
    Binary,
    Cell,
    File,
    Report,
    sum_archs,
    sum_components,
    sum_sizes,
)

# These analysers differ in which files count as bundled, but not in what is linked into a file.
_SAME_LINKED_IN = {"1", "2", "3"}
# These differ only in what `counted_alike` has evened out.
_SAME = {"2", "3"}


@dataclass(frozen=True)
class Analysers:
    """How far the two builds were counted alike. Another way of counting is never a cause."""

    same: bool
    same_linked_in: bool

    @classmethod
    def of(cls, old: Report, new: Report) -> "Analysers":
        old_version, _, old_additions = old.analyser.partition("+")
        new_version, _, new_additions = new.analyser.partition("+")
        versions, same_table = {old_version, new_version}, old_additions == new_additions
        same = same_table and (len(versions) == 1 or versions <= _SAME)
        return cls(same, same or (same_table and versions <= _SAME_LINKED_IN))


def counted_alike(old: Report, new: Report) -> tuple[Report, Report]:
    versions = [report.analyser.partition("+")[0] for report in (old, new)]
    if versions[0] == versions[1]:
        return old, new
    if "1" in versions:
        old, new = (old, _as_first(new)) if versions[0] == "1" else (_as_first(old), new)
    is_early = [version in ("1", "2") for version in versions]
    if is_early[0] == is_early[1]:
        return old, new
    earlier = old if is_early[0] else new
    unread = {stable_path(b.path) for b in earlier.binaries if any(map(is_misread, b.gpu_archs))}
    return _as_second(old, unread), _as_second(new, unread)


def _as_second(report: Report, unread: set[str]) -> Report:
    """In the binaries that were not wholly read, no arch is told from another."""

    def renamed(binary: Binary) -> Binary:
        is_unread = stable_path(binary.path) in unread
        names = {a: UNKNOWN_TARGET if is_unread else Arch.of(a).processor for a in binary.gpu_archs}
        if all(old == new for old, new in names.items()) and not is_unread:
            return binary
        cells = [structs.replace(c, arch=names.get(c.arch, c.arch)) for c in binary.cells]
        detail = binary.detail and structs.replace(
            binary.detail, fatbins=None, kernels=[], units=[]
        )
        return structs.replace(binary, cells=cells, detail=detail, archs=sum_archs(cells))

    return structs.replace(report, binaries=[*map(renamed, report.binaries)])


def _as_first(report: Report) -> Report:
    """What was a file of its own was then no binary at all."""
    plain = [b for b in report.binaries if b.format == "fatbin" and _is_all_unseen(b)]
    files = [File(b.path, b.bytes, b.download_bytes, b.digest, b.stored) for b in plain]
    paths = {file.path for file in files}
    return structs.replace(
        report,
        binaries=[_with_host_bytes(b) for b in report.binaries if b.path not in paths],
        folders=sum_sizes([*report.folders.items(), *((folder_of(f.path), f) for f in files)]),
        files=None if report.files is None else report.files + files,
    )


def _is_all_unseen(binary: Binary) -> bool:
    archs = binary.gpu_archs
    return bool(archs) and not any(Arch.of(arch).has_known_gpus for arch in archs)


def _with_host_bytes(binary: Binary) -> Binary:
    if all(Arch.of(arch).has_known_gpus for arch in binary.gpu_archs):
        return binary
    roles = ("gpu", "overhead") if _is_all_unseen(binary) else ()
    cells = [
        Cell("host", HOST, binary.facts.bundled or HOST, cell.bytes, cell.download_bytes)
        if cell.role in roles or not Arch.of(cell.arch).has_known_gpus
        else cell
        for cell in binary.cells
    ]
    detail = binary.detail and structs.replace(binary.detail, fatbins=None)
    sums = {"archs": sum_archs(cells), "components": sum_components(cells)}
    return structs.replace(binary, cells=cells, detail=detail, **sums)
