"""The long lists of a report, searched and sorted: kernels, symbols, source files and files."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from msgspec import Struct, structs

from sizetrack.measure.names import demangle
from sizetrack.measure.report import Binary, Detail, Report

ORDERINGS = [
    f"{sign}{field}" for field in ("bytes", "name", "count", "wasted_bytes") for sign in ("-", "")
]


class Item(Struct, frozen=True, omit_defaults=True, gc=False):
    name: str
    bytes: int
    binary: str = ""
    component: str = ""
    download_bytes: int | None = None
    archs: dict[str, int] = {}  # a kernel's are expanded bytes, a unit's installed bytes
    count: int = 0  # a kernel's copies, or a family's instantiations
    wasted_bytes: int = 0
    mangled: str = ""


def _details(report: Report) -> Iterator[tuple[Binary, Detail]]:
    return ((binary, binary.detail) for binary in report.binaries if binary.detail)


def _kernels(report: Report) -> Iterator[Item]:
    for binary, detail in _details(report):
        for k in detail.kernels:
            yield Item(
                k.name, k.bytes, binary.path, k.component, None, k.archs, k.copies, k.wasted_bytes
            )


def _families(report: Report) -> Iterator[Item]:
    for binary, detail in _details(report):
        families = defaultdict(list)
        for kernel in detail.kernels:
            families[kernel.family, kernel.component].append(kernel)
        for (name, component), kernels in families.items():
            size, wasted = sum(k.bytes for k in kernels), sum(k.wasted_bytes for k in kernels)
            yield Item(name, size, binary.path, component, count=len(kernels), wasted_bytes=wasted)


def _symbols(report: Report) -> Iterator[Item]:
    return (
        Item(s.name, s.bytes, b.path, s.component)
        for b, detail in _details(report)
        for s in detail.symbols
    )


def _units(report: Report) -> Iterator[Item]:
    for binary, detail in _details(report):
        for unit in detail.units:
            yield Item(
                unit.name, unit.bytes, binary.path, unit.component, unit.download_bytes, unit.archs
            )


def _files(report: Report) -> Iterator[Item]:
    files = (*report.binaries, *(report.files or ()))
    return (Item(file.path, file.bytes, download_bytes=file.download_bytes) for file in files)


LISTS: dict[str, Callable[[Report], Iterator[Item]]] = {
    "kernels": _kernels,
    "families": _families,
    "symbols": _symbols,
    "units": _units,
    "files": _files,
}


def list_items(
    report: Report,
    kind: str,
    search: str = "",
    binary: str = "",
    component: str = "",
    ordering: str = "-bytes",
) -> list[Item]:
    """Every word of `search` must occur, so `at::native` finds names that are still mangled."""
    words = (
        search.lower().split()
        if kind == "files"
        else re.findall(r"\w+", search.lower()) or search.split()
    )
    items = [
        item
        for item in LISTS[kind](report)
        if binary in ("", item.binary) and component in ("", item.component)
    ]
    for word in words:
        items = [item for item in items if word in item.name.lower()]
    field = ordering.removeprefix("-")
    return sorted(items, key=lambda item: getattr(item, field), reverse=ordering.startswith("-"))


def readable(item: Item) -> Item:
    """Demangling is slow, so it is left to the rows that are shown."""
    name = demangle(item.name) if item.binary else item.name
    return item if name == item.name else structs.replace(item, name=name, mangled=item.name)
