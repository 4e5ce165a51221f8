"""Causes inside binaries that both builds have."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sizetrack.explain.analysers import Analysers
from sizetrack.explain.causes.gpu import post_gpu_code
from sizetrack.explain.causes.owners import Owners
from sizetrack.explain.ledger import Entry, Ledger
from sizetrack.explain.pairing.groups import Group
from sizetrack.model.comparison import Kind
from sizetrack.model.quantities import Sizes
from sizetrack.model.report import HOST, Binary, Cell, Role, is_library
from sizetrack.model.signatures import load_signatures

# A few symbols named like a library, such as the stubs that call it, are not the library.
_MIN_HOST_BYTES = 2**16
_TRACE_SHARE = 0.01
# Less than a page of padding is the alignment of the sections, and moves with any change to them.
_PAGE_BYTES = 4096
_PADDING: tuple[Kind, str] = ("padding", "")
_KINDS: dict[Role, Kind] = {
    "debug": "debug_info",
    "symtab": "symbol_tables",
    "dynsym": "symbol_tables",
    "overhead": "other",
}


def post_counterparts(ledger: Ledger, group: Group, analysers: Analysers) -> None:
    if group.unchanged:
        change = Sizes.of(*group.new) - Sizes.of(*group.old)
        ledger.post("archive_compression", "", Entry(change, group.path))
        return
    owners = Owners(group, analysers)
    came_or_went = _post_libraries(ledger, group, owners)
    post_gpu_code(ledger, group, owners, came_or_went)
    old, new = (_host_bytes(side, owners, came_or_went) for side in (group.old, group.new))
    if abs((new[_PADDING] - old[_PADDING]).installed) < _PAGE_BYTES:
        for side in (old, new):
            side["host_code", owners.of_unnamed] += side.pop(_PADDING)
    for kind, subject in old | new:
        extents = old[kind, subject], new[kind, subject]
        entry = Entry(extents[1] - extents[0], group.path, group, HOST, subject)
        ledger.post_change(kind, subject, entry, group.binaries, extents)


def _post_libraries(ledger: Ledger, group: Group, owners: Owners) -> set[str]:
    """Post the libraries that were linked in, or left, and return their names."""
    found = set()
    names = {name for binary in group.binaries for name in binary.components}
    for library in sorted(name for name in names if is_library(name) and owners.of(name) == name):
        kind: Kind
        if _only_in(group.new, group.old, library, owners):
            kind = "component_added"
        elif _only_in(group.old, group.new, library, owners):
            kind = "component_removed"
        else:
            continue
        found.add(library)
        for sign, side in ((-1, group.old), (1, group.new)):
            for cell in _cells_of(side, library):
                sizes, expanded = Sizes.of(cell), cell.expanded_bytes * sign
                entry = Entry(
                    sizes * sign, group.path, group, cell.arch, library, expanded=expanded
                )
                ledger.post_change(kind, library, entry, group.binaries, (sizes, sizes))
    return found


def _only_in(here: Sequence[Binary], there: Sequence[Binary], library: str, owners: Owners) -> bool:
    ours, theirs = list(_cells_of(here, library)), list(_cells_of(there, library))
    size, their_size = Sizes.of(*ours).installed, Sizes.of(*theirs).installed
    if any(cell.role == "gpu" for cell in theirs):
        return False
    if any(cell.role == "gpu" for cell in ours):
        return their_size < max(_MIN_HOST_BYTES, size * _TRACE_SHARE)
    if size < _MIN_HOST_BYTES or their_size >= size * _TRACE_SHARE:
        return False
    # Exported symbols can be hidden with their code left in place, so its bytes must be gone too.
    missing = _host_total(here) - _host_total(there)
    is_called = _calls(there, library) and not _calls(here, library)
    return owners.have_symbols or is_called or (owners.are_stripped and missing * 2 >= size)


def _calls(binaries: Sequence[Binary], library: str) -> bool:
    needed = (name for binary in binaries for name in binary.facts.needed)
    return library in map(load_signatures().of_file, needed)


def _cells_of(binaries: Sequence[Binary], library: str) -> Iterator[Cell]:
    return (cell for binary in binaries for cell in binary.cells if cell.component == library)


def _host_total(binaries: Sequence[Binary]) -> int:
    return sum(cell.bytes for binary in binaries for cell in binary.cells if cell.role == "host")


def _host_bytes(
    binaries: Sequence[Binary], owners: Owners, posted: set[str]
) -> dict[tuple[Kind, str], Sizes]:
    """All that is not a GPU image, by kind of cause and subject."""
    found: dict[tuple[Kind, str], Sizes] = defaultdict(Sizes)
    for binary in binaries:
        for cell in binary.cells:
            if cell.role == "gpu" or cell.component in posted:
                continue
            sizes = Sizes.of(cell)
            if cell.role != "host":
                found[_KINDS[cell.role], ""] += sizes
                continue
            if cell.component in (HOST, binary.facts.bundled):  # the bytes that have no symbol
                padding = Sizes.of(*binary.padding)
                if padding.installed <= sizes.installed and padding.download <= sizes.download:
                    found[_PADDING] += padding
                    sizes -= padding
            found["host_code", owners.of_host(binary, cell.component)] += sizes
    return found
