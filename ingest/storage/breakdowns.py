"""A report by each dimension that charts stack by. Every breakdown sums to the build's size."""

from collections.abc import Iterable

from sizetrack.model.footprint import Footprint
from sizetrack.model.paths import stable_path
from sizetrack.model.report import Cell, File, Report, Size, sum_sizes

Rows = Iterable[tuple[str, Size | File | Cell]]

FILES = "[other files]"  # what is not a binary, and the archive's own headers
SMALL = "[smaller]"

_MOST_NAMES = {"arch": 100, "component": 100, "section": 30, "binary": 200}
_MOST_PACKAGES = 50


def breakdowns(report: Report) -> dict[str, dict[str, list[int]]]:
    binaries = report.binaries
    rows: dict[str, Rows] = {
        "arch": ((cell.arch, cell) for binary in binaries for cell in binary.cells),
        "component": ((cell.component, cell) for binary in binaries for cell in binary.cells),
        "section": (row for binary in binaries for row in binary.sections.items()),
        "binary": ((stable_path(binary.path), binary) for binary in binaries),
    }
    rest = [(FILES, size) for size in (*report.folders.values(), Size(0, report.overhead_bytes))]
    return {name: _largest(rows[name], most, rest) for name, most in _MOST_NAMES.items()}


def by_package(footprint: Footprint) -> dict[str, list[int]]:
    rows = ((p.name, Size(p.installed_bytes, p.download_bytes)) for p in footprint.packages)
    return _largest(rows, _MOST_PACKAGES, [])


def _largest(rows: Rows, most: int, rest: Rows) -> dict[str, list[int]]:
    ranked = list(sum_sizes(rows).items())
    sizes = sum_sizes([*ranked[:most], *((SMALL, size) for _, size in ranked[most:]), *rest])
    return {name: [size.bytes, size.download_bytes] for name, size in sizes.items()}
