"""Causes inside binaries. Each cell goes to the first kind that fits it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from sizetrack.explain.comparison import Kind
from sizetrack.explain.groups import Group
from sizetrack.explain.ledger import Entry, Ledger
from sizetrack.measure.report import HOST, OWN, Binary, Cell, Role, is_library

ANYONE = ""  # the component of bytes whose owner cannot be compared between the builds

# A few symbols named like a library are not the library.
_MIN_HOST_BYTES = 2**16
_TRACE_SHARE = 0.01
_HOST_KINDS: dict[Role, Kind] = {
    "debug": "debug_info",
    "symtab": "symbol_tables",
    "dynsym": "symbol_tables",
    "overhead": "other",
}


@dataclass
class _Part:
    """The cells of a group that no cause has claimed yet."""

    group: Group
    old: list[Cell]
    new: list[Cell]

    def take(self, component: str) -> "_Part":
        taken = _Part(self.group, *([c for c in s if c.component == component] for s in self.sides))
        self.old, self.new = ([c for c in s if c.component != component] for s in self.sides)
        return taken

    @property
    def sides(self) -> tuple[list[Cell], list[Cell]]:
        return self.old, self.new


@dataclass
class _Sum:
    bytes: int = 0
    download: int = 0
    expanded: int = 0
    uncompressed: int = 0


def post_binaries(ledger: Ledger, groups: list[Group], same_analyser: bool) -> None:
    parts = []
    for group in groups:
        if group.unchanged:
            delta = sum(b.download_bytes for b in group.new) - sum(
                b.download_bytes for b in group.old
            )
            ledger.post("archive_compression", "", Entry(0, delta, group.path))
        else:
            parts.append(_Part(group, _cells(group.old), _cells(group.new)))
    if same_analyser:
        kept = {
            name
            for group in groups
            for old in group.old
            for name in old.components
            if any(name in new.components for new in group.new)
        }
        parts += _post_components(ledger, parts, kept)
    for part in parts:
        if part.group.old and part.group.new:
            _post_changes(ledger, part, same_analyser)
        else:
            kind: Kind = "file_added" if part.group.new else "file_removed"
            _post_whole(ledger, kind, (part.group.new or part.group.old)[0].path, part)


def _cells(binaries: Iterable[Binary]) -> list[Cell]:
    return [cell for binary in binaries for cell in binary.cells]


def _post_components(ledger: Ledger, parts: list[_Part], kept: set[str]) -> list[_Part]:
    """Post libraries that came or left. Returns those that only changed binary within the build."""
    arriving: dict[str, list[_Part]] = defaultdict(list)
    leaving: dict[str, list[_Part]] = defaultdict(list)
    for part in parts:
        for library in sorted(
            {c.component for c in part.old + part.new if is_library(c.component)}
        ):
            had, has = (_holds(part, library, new) for new in (False, True))
            # A whole new file is the news, unless it brings a library that the build lacked.
            unpaired = not (part.group.old and part.group.new)
            if had != has and not (unpaired and library in kept):
                (arriving if has else leaving)[library].append(part.take(library))
    moved = []
    for library in arriving | leaving:
        came, left = arriving[library], leaving[library]
        if came and left:
            group = Group(
                tuple(binary for part in left for binary in part.group.old),
                tuple(binary for part in came for binary in part.group.new),
            )
            old, new = ([c for part in came + left for c in part.sides[i]] for i in (0, 1))
            moved.append(_Part(group, old, new))
            continue
        for part in came + left:
            _post_whole(ledger, "component_added" if came else "component_removed", library, part)
    return moved


def _holds(part: _Part, library: str, new: bool) -> bool:
    here, there = ([c for c in part.sides[i] if c.component == library] for i in (new, not new))
    if _proven(here, part.group.side(new), library):
        return True
    size, other = sum(c.bytes for c in here), sum(c.bytes for c in there)
    if _proven(there, part.group.side(not new), library):
        return size >= max(_MIN_HOST_BYTES, other * _TRACE_SHARE) and not any(
            cell.role == "gpu" for cell in there
        )
    # Only symbols tell of it, and stripping hides those: absence proves nothing then.
    return _symbols_comparable(part.group) and size >= max(_MIN_HOST_BYTES, other * _TRACE_SHARE)


def _proven(cells: list[Cell], binaries: Iterable[Binary], library: str) -> bool:
    return any(cell.role == "gpu" for cell in cells) or any(
        binary.facts.bundled == library for binary in binaries
    )


def _symbols_comparable(group: Group) -> bool:
    largest = (max(side, key=lambda b: b.bytes) for side in (group.old, group.new) if side)
    return len({binary.facts.stripped for binary in largest}) == 1


def _post_whole(ledger: Ledger, kind: Kind, subject: str, part: _Part) -> None:
    for sign, cells in ((-1, part.old), (1, part.new)):
        for cell in cells:
            arch = cell.arch if cell.role == "gpu" else HOST
            size, download = sign * cell.bytes, sign * cell.download_bytes
            entry = Entry(size, download, part.group.path, part.group, arch, cell.component)
            ledger.post_change(kind, subject, entry, part.group.old, part.group.new)


def _post_changes(ledger: Ledger, part: _Part, same_analyser: bool) -> None:
    group = part.group
    bundled = {binary.facts.bundled for binary in (*group.old, *group.new)}
    by_symbols = _symbols_comparable(group)
    sums: dict[tuple[Role, str, str], tuple[_Sum, _Sum]] = defaultdict(lambda: (_Sum(), _Sum()))
    for side, cells in enumerate(part.sides):
        for cell in cells:
            owner = cell.component if same_analyser else ANYONE
            if cell.role != "gpu" and owner and owner not in bundled:
                owner = owner if by_symbols and is_library(owner) else OWN
            total = sums[cell.role, cell.arch, owner][side]
            total.bytes += cell.bytes
            total.download += cell.download_bytes
            total.expanded += cell.expanded_bytes
            total.uncompressed += cell.uncompressed_bytes

    had, has = ({arch for b in side for arch in b.gpu_archs} for side in (group.old, group.new))
    for (role, arch, owner), (old, new) in sums.items():
        entry = Entry(
            new.bytes - old.bytes, new.download - old.download, group.path, group, arch, owner
        )
        postings: list[tuple[Kind, str, Entry]]
        if role == "host":
            postings = [("host_code", owner, entry)]
        elif role != "gpu":
            postings = [(_HOST_KINDS[role], "", entry)]
        elif arch not in had or arch not in has:
            postings = [("arch_added" if arch in has else "arch_removed", arch, entry)]
        else:
            code, compression = _code_and_compression(entry, old, new)
            postings = [("gpu_code", owner, code), ("gpu_compression", "", compression)]
        for kind, subject, each in postings:
            ledger.post_change(kind, subject, each, group.old, group.new)


def _code_and_compression(change: Entry, old: _Sum, new: _Sum) -> tuple[Entry, Entry]:
    """Code is the change in expanded bytes at the old ratio; the rest is compression."""
    code = change
    if old.expanded and new.expanded:
        growth = (new.expanded - old.expanded) / old.expanded
        code = replace(
            change, installed=round(old.bytes * growth), download=round(old.download * growth)
        )
    plain_before, plain_now = (each.uncompressed * 2 > each.expanded for each in (old, new))
    note = ""
    if plain_before != plain_now:
        note = "became compressed" if plain_before else "no longer compressed"
    rest = replace(
        change,
        installed=change.installed - code.installed,
        download=change.download - code.download,
        note=note,
    )
    return code, rest
