"""The record of where each byte of a difference went."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from sizetrack.explain.pairing.files import Copy
from sizetrack.explain.pairing.groups import Group
from sizetrack.model.comparison import Kind
from sizetrack.model.quantities import Measure, Sizes
from sizetrack.model.report import File, Report

_MIN_WITNESS_BYTES = 4096
_LEVEL_SHARE = 0.02
# Download bytes inside a binary are interpolated between marks that lie this far apart.
_MARKS, _MIN_MARK_BYTES, _MAX_MARK_BYTES = 256, 2048, 2**16

K = TypeVar("K")


@dataclass(frozen=True, slots=True)
class Entry:
    change: Sizes
    where: str  # the binary or file
    group: Group | None = None
    arch: str = ""
    component: str = ""
    unit: str = ""
    note: str = ""  # for its row of evidence
    expanded: int = 0  # the change in GPU code after its own decompression
    codecs: tuple[str, str] | None = None  # the old and the new
    copy: Copy[Any] | None = None


@dataclass
class Account:
    """All entries of one kind and subject: a cause, before it has words."""

    kind: Kind
    subject: str
    entries: list[Entry] = field(default_factory=list)

    @cached_property
    def change(self) -> Sizes:
        return Sizes.total(entry.change for entry in self.entries)

    @cached_property
    def groups(self) -> list[Group]:
        return list(dict.fromkeys(entry.group for entry in self.entries if entry.group))

    def by(self, key: Callable[[Entry], K], size: Measure) -> list[tuple[K, int]]:
        """Sums of the entries, largest first."""
        sums: dict[K, int] = defaultdict(int)
        for entry in self.entries:
            sums[key(entry)] += entry.change[size]
        return sorted(sums.items(), key=lambda item: -abs(item[1]))


class Ledger:
    def __init__(self, packed_alike: bool) -> None:
        self._packed_alike = packed_alike
        self._entries: dict[tuple[Kind, str], list[Entry]] = defaultdict(list)

    def post(self, kind: Kind, subject: str, entry: Entry) -> None:
        if entry.change:
            self._entries[kind, subject].append(entry)

    def post_change(
        self,
        kind: Kind,
        subject: str,
        entry: Entry,
        files: Sequence[File],
        extents: tuple[Sizes, Sizes],
    ) -> None:
        """Post a change within `files`, in a part of them that had and has the given extents.

        If they were packed differently, the bytes that came or went count at the rate of the
        build that holds them. What the packing did to the other bytes is split off.
        """
        if not self._packed_alike or len({file.stored for file in files}) > 1:
            installed = entry.change.installed
            holder = extents[1] if installed > 0 else extents[0]
            own = Sizes(installed, round(installed * holder.download / max(holder.installed, 1)))
            self.post("archive_compression", "", Entry(entry.change - own, entry.where))
            entry = replace(entry, change=own)
        self.post(kind, subject, entry)

    def accounts(self) -> list[Account]:
        accounts = {key: Account(*key, entries) for key, entries in self._entries.items()}
        other = accounts.pop(("other", ""), Account("other", ""))
        causes = []
        for account in accounts.values():
            if _is_rounding(account):
                other.entries += [replace(entry, note="rounding") for entry in account.entries]
            else:
                causes.append(account)
        return [account for account in (*causes, other) if account.change]


def are_packed_alike(old: Report, new: Report) -> bool:
    """Files that did not change give away another compression level."""
    before, after = _packed_sizes(old), _packed_sizes(new)
    same = before.keys() & after.keys()
    was, now = sum(before[digest] for digest in same), sum(after[digest] for digest in same)
    witnessed = not old.solid and min(was, now) > _MIN_WITNESS_BYTES
    relevelled = witnessed and abs(now - was) > max(was, now) * _LEVEL_SHARE
    return old.archive == new.archive and not relevelled


def _packed_sizes(report: Report) -> dict[str, int]:
    files = report.members
    return {file.digest: file.download_bytes for file in files if not file.stored}


def _is_rounding(account: Account) -> bool:
    """No installed byte moved, and the download moved by less than can be placed."""
    if any(entry.change.installed or not entry.group for entry in account.entries):
        return False
    steps = (max(b.download_bytes for b in group.binaries) // _MARKS for group in account.groups)
    resolution = sum(min(max(step, _MIN_MARK_BYTES), _MAX_MARK_BYTES) for step in steps)
    return abs(account.change.download) <= resolution
