"""A build as a tree: binary, component, arch, source file. Children sum to their parent."""

from collections import defaultdict

from msgspec import Struct

from frontend.colours import colour_of, colours_in
from sizetrack.model.paths import short_names
from sizetrack.model.report import UNNAMED_UNIT, Binary, Cell, Report
from sizetrack.render.reports import component_titles
from sizetrack.text import shorten

_MOST_BINARIES, _MOST_UNITS = 40, 12
_ROLES = {
    "host": "host code and data",
    "debug": "debug information",
    "symtab": "symbol tables",
    "dynsym": "dynamic symbols",
    "overhead": "fatbin headers",
}


class Node(Struct, frozen=True):
    """`parent` is an index into the list; the root has -1."""

    parent: int
    name: str
    bytes: int
    colour: str


def treemap(report: Report) -> list[Node]:
    nodes = [Node(-1, shorten(report.filename, 80), report.installed_bytes, "")]

    def add(parent: int, name: str, size: int, colour: str = "") -> int:
        nodes.append(Node(parent, shorten(name, 80), size, colour))
        return len(nodes) - 1

    names, colours = short_names(b.path for b in report.binaries), colours_in(report)
    for binary in report.binaries[:_MOST_BINARIES]:
        home = add(0, names[binary.path], binary.bytes)
        components = {
            name: add(home, title, binary.components[name].bytes, colours[name])
            for name, title in zip(
                binary.components, component_titles(binary.components, [binary]), strict=True
            )
        }
        units = _units_by_cell(binary)
        for cell in binary.cells:
            colour = colours[cell.arch] if cell.role == "gpu" else colour_of("[host]")
            leaf = add(
                components[cell.component], _ROLES.get(cell.role, cell.arch), cell.bytes, colour
            )
            for name, size in _largest(units.get((cell.arch, cell.component), []), cell):
                add(leaf, name, size, colour)
    if rest := report.binaries[_MOST_BINARIES:]:
        add(0, f"{len(rest):,} smaller binaries", sum(binary.bytes for binary in rest))
    if report.folders:
        files = add(0, "other files", sum(size.bytes for size in report.folders.values()))
        for name, size in _largest(
            [(name, size.bytes) for name, size in report.folders.items()], nodes[files]
        ):
            add(files, name, size, colour_of("[other files]"))
    return nodes


def _units_by_cell(binary: Binary) -> dict[tuple[str, str], list[tuple[str, int]]]:
    found = defaultdict(list)
    for unit in binary.detail.units if binary.detail else ():
        for arch, size in unit.archs.items():
            if unit.name != UNNAMED_UNIT:
                found[arch, unit.component].append((unit.name, size))
    return found


def _largest(parts: list[tuple[str, int]], whole: Cell | Node) -> list[tuple[str, int]]:
    top = sorted(parts, key=lambda part: -part[1])[:_MOST_UNITS]
    rest = whole.bytes - sum(size for _, size in top)
    if not top or rest < 0:
        return []
    return [*top, ("the rest", rest)] if rest else top
