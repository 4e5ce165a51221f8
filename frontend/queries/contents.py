"""The long lists of a report, searched and sorted: kernels, symbols, source files and files."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache

from msgspec import Struct, structs

from frontend.queries.reports import Revision, report_of, revision_of
from frontend.queries.turns import alone
from ingest.models import Build
from sizetrack.model.names import demangle
from sizetrack.model.report import Binary, Detail, Report

_FIELDS = ("bytes", "download_bytes", "name", "count", "wasted_bytes")
ORDERINGS = [f"{sign}{field}" for field in _FIELDS for sign in ("-", "")]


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
    files = report.members
    return (Item(file.path, file.bytes, download_bytes=file.download_bytes) for file in files)


LISTS: dict[str, Callable[[Report], Iterator[Item]]] = {
    "kernels": _kernels,
    "families": _families,
    "symbols": _symbols,
    "units": _units,
    "files": _files,
}


def list_items(
    build: Build,
    kind: str,
    search: str = "",
    binary: str = "",
    component: str = "",
    ordering: str = "-bytes",
) -> list[Item]:
    """Searched and sorted by the names that are shown. A mangled name is found as well."""
    field = ordering.removeprefix("-")
    if search or field == "name":
        with alone((build.pk, kind)):
            found = _demangled(revision_of(build), kind)
    else:
        found = list(LISTS[kind](report_of(build)))
    items = [i for i in found if binary in ("", i.binary) and component in ("", i.component)]
    if search.startswith(("_Z", "_R", "?")):
        items = [item for item in items if search.strip() in (item.mangled or item.name)]
    else:
        for word in _words(search, kind):
            items = [item for item in items if word in item.name.lower()]
    return sorted(items, key=lambda item: _rank(item, field), reverse=ordering.startswith("-"))


def unlisted_symbols(report: Report, binary: str, component: str) -> list[Item]:
    """A closing row for each binary, so that a list that is taken away does not pass for whole."""
    rows = []
    for each, detail in _details(report):
        if binary in ("", each.path) and detail.symbol_cutoff:
            cells = (c for c in each.cells if c.role == "host" and component in ("", c.component))
            listed = (s for s in detail.symbols if component in ("", s.component))
            rest = sum(cell.bytes for cell in cells) - sum(symbol.bytes for symbol in listed)
            name = (
                f"[not listed: symbols of up to {detail.symbol_cutoff:,} bytes, and unnamed bytes]"
            )
            rows.append(Item(name, max(rest, 0), each.path, component))
    return rows


def _words(search: str, kind: str) -> list[str]:
    if kind == "files":
        return search.lower().split()
    return re.findall(r"\w+", search.lower()) or search.split()


def _rank(item: Item, field: str) -> int | str:
    return item.name.lower() if field == "name" else getattr(item, field) or 0


@lru_cache(maxsize=2)
def _demangled(revision: Revision, kind: str) -> list[Item]:
    return [readable(item) for item in LISTS[kind](report_of(revision[0]))]


def readable(item: Item) -> Item:
    """Demangling is slow, so unless names are searched or sorted it is left to the rows shown."""
    name = demangle(item.name) if item.binary else item.name
    return item if name == item.name else structs.replace(item, name=name, mangled=item.name)
