"""Analyser 1 took the GPU code of Intel and Apple for host bytes. That must not read as a cause."""

from msgspec import structs

from sizetrack.model.archs import Arch
from sizetrack.model.paths import folder_of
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


def counted_alike(old: Report, new: Report) -> tuple[Report, Report]:
    firsts = [report.analyser.partition("+")[0] == "1" for report in (old, new)]
    if firsts[0] == firsts[1]:
        return old, new
    return (old, _as_first(new)) if firsts[0] else (_as_first(old), new)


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
