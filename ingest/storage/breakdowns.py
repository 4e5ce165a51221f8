"""A report by each dimension that charts stack by. Every breakdown sums to the build's size."""

from collections.abc import Iterable

from sizetrack.measure.paths import stable_path
from sizetrack.measure.report import Cell, File, Report, Size, sum_sizes

FILES = "[other files]"  # what is not a binary, and the archive's own headers
SMALL = "[smaller]"

_MOST_NAMES = {"arch": 100, "component": 100, "section": 30, "binary": 200}


def breakdowns(report: Report) -> dict[str, dict[str, list[int]]]:
    binaries = report.binaries
    rows: dict[str, Iterable[tuple[str, Size | File | Cell]]] = {
        "arch": ((cell.arch, cell) for binary in binaries for cell in binary.cells),
        "component": ((cell.component, cell) for binary in binaries for cell in binary.cells),
        "section": (row for binary in binaries for row in binary.sections.items()),
        "binary": ((stable_path(binary.path), binary) for binary in binaries),
    }
    rest = [(FILES, size) for size in (*report.folders.values(), Size(0, report.overhead_bytes))]
    found = {}
    for dimension, most in _MOST_NAMES.items():
        ranked = list(sum_sizes(rows[dimension]).items())
        sizes = sum_sizes([*ranked[:most], *((SMALL, size) for _, size in ranked[most:]), *rest])
        found[dimension] = {name: [size.bytes, size.download_bytes] for name, size in sizes.items()}
    return found
