"""The tables behind a cause, each with the share of the cause that it accounts for."""

from collections.abc import Callable, Iterable
from heapq import nsmallest

from msgspec import structs

from sizetrack.explain.ledger import Account, Entry
from sizetrack.explain.theme import Theme
from sizetrack.model.comparison import Evidence, EvidenceKind, Row
from sizetrack.model.grouping import grouped
from sizetrack.model.names import demangle
from sizetrack.model.quantities import Sizes
from sizetrack.model.report import HOST

# A table whose rows account for less than this is beside the point.
_MIN_SHARE = 0.05
_WITH_KERNELS = (
    "component_added",
    "component_removed",
    "file_added",
    "file_removed",
    "arch_added",
    "arch_removed",
    "gpu_code",
)
_TITLES: dict[EvidenceKind, str] = {
    "binaries": "Binaries",
    "files": "Files",
    "cells": "Arch by component",
    "units": "Source files",
    "kernel_families": "Kernel families",
    "namespaces": "Namespaces, crates and packages",
    "symbols": "Symbols",
    "sections": "Sections",
    "traces": "Names in its strings",
}


def evidence_for(theme: Theme, most: int) -> list[Evidence]:
    account, gpu = theme.account, theme.context.gpu_movers
    inside = [entry for entry in account.entries if entry.group]
    outside = [entry for entry in account.entries if not entry.group]
    rows: dict[EvidenceKind, list[Row]] = {
        "binaries": _summed(inside, lambda entry: entry.where),
        "files": _summed(outside, lambda entry: entry.where),
    }
    if any(entry.arch != HOST for entry in inside):
        rows["cells"] = _summed(inside, lambda e: " · ".join(filter(None, (e.arch, e.component))))
        rows["units"] = gpu.units(account)
    if account.kind in _WITH_KERNELS:
        rows["kernel_families"] = gpu.kernel_families(account)
    if account.kind != "host_code":
        return _tables(rows, account, most)

    host = theme.host_movers
    rows["namespaces"] = [Row(scope.name, scope.delta, note=scope.note) for scope in host.scopes]
    rows["sections"] = host.sections
    rows["symbols"] = host.symbols
    tables = _tables(rows, account, most)
    if host.traces:
        note = "arrived" if account.change.installed > 0 else "left"
        shown = [Row(trace.name, 0, note=note) for trace in host.traces[:most]]
        more = len(host.traces) - len(shown)
        tables.append(Evidence("traces", _TITLES["traces"], "installed", shown, more))
    return tables


def _tables(rows: dict[EvidenceKind, list[Row]], account: Account, most: int) -> list[Evidence]:
    tables = (_table(kind, each, account, most) for kind, each in rows.items())
    return [
        table for table in tables if sum(max(row.share or 0, 0) for row in table.rows) >= _MIN_SHARE
    ]


def _table(kind: EvidenceKind, rows: Iterable[Row], account: Account, most: int) -> Evidence:
    expanded = kind == "kernel_families"
    whole = sum(e.expanded for e in account.entries) if expanded else account.change.installed

    def share(row: Row) -> float:
        if whole:
            return row.delta / whole
        return (row.download_delta or 0) / (account.change.download or 1)

    moved = [row for row in rows if row.delta or row.download_delta]
    largest = [
        structs.replace(
            row,
            name=demangle(row.name) if kind == "symbols" else row.name,
            share=round(share(row), 4),
        )
        for row in nsmallest(most, moved, key=lambda row: (-abs(share(row)), row.name))
    ]
    return Evidence(
        kind,
        _TITLES[kind],
        "expanded" if expanded else "installed",
        largest,
        more=len(moved) - len(largest),
        share=round(sum(row.share or 0 for row in largest), 4),
    )


def _summed(entries: Iterable[Entry], name_of: Callable[[Entry], str]) -> list[Row]:
    rows = []
    for name, same in grouped(entries, name_of).items():
        change = Sizes.total(entry.change for entry in same)
        notes = {entry.note for entry in same}
        rows.append(
            Row(name, change.installed, change.download, notes.pop() if len(notes) == 1 else "")
        )
    return rows
