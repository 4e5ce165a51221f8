"""The record of where each byte of a difference went."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter

from sizetrack.explain.comparison import Kind, Measure
from sizetrack.explain.groups import Group
from sizetrack.measure.report import File, Report

_MIN_WITNESS_BYTES = 4096
_LEVEL_SHARE = 0.02


@dataclass(frozen=True)
class Entry:
    installed: int
    download: int
    where: str  # the binary or file
    group: Group | None = None
    arch: str = ""
    component: str = ""
    note: str = ""

    def delta(self, size: Measure) -> int:
        return self.installed if size == "installed" else self.download


@dataclass
class Account:
    """All entries of one kind and subject: a cause, before it has words."""

    kind: Kind
    subject: str
    entries: list[Entry] = field(default_factory=list)

    def delta(self, size: Measure) -> int:
        return sum(map(attrgetter(size), self.entries))

    def by(self, attribute: str, size: Measure) -> list[tuple[str, int]]:
        """Sums by `where`, `arch`, `component` or `note`, largest first."""
        sums: dict[str, int] = defaultdict(int)
        for entry in self.entries:
            sums[getattr(entry, attribute)] += entry.delta(size)
        return sorted(sums.items(), key=lambda item: (-abs(item[1]), item[0]))

    @property
    def groups(self) -> list[Group]:
        return list(dict.fromkeys(entry.group for entry in self.entries if entry.group))


class Ledger:
    def __init__(self, packed_alike: bool) -> None:
        self._packed_alike = packed_alike
        self._accounts: dict[tuple[Kind, str], Account] = {}

    def post(self, kind: Kind, subject: str, entry: Entry) -> None:
        if entry.installed or entry.download:
            account = self._accounts.setdefault((kind, subject), Account(kind, subject))
            account.entries.append(entry)

    def post_change(
        self, kind: Kind, subject: str, entry: Entry, old: Sequence[File], new: Sequence[File]
    ) -> None:
        """Post a change within files. What a different packing does to it is split off."""
        if old and new and self._repacked(old, new):
            ratio = _total(f.download_bytes for f in old) / _total(f.bytes for f in old)
            own = round(entry.installed * ratio)
            self.post("archive_compression", "", Entry(0, entry.download - own, entry.where))
            entry = replace(entry, download=own)
        self.post(kind, subject, entry)

    def accounts(self) -> list[Account]:
        return [a for a in self._accounts.values() if a.delta("installed") or a.delta("download")]

    def _repacked(self, old: Sequence[File], new: Sequence[File]) -> bool:
        return not self._packed_alike or old[0].stored != new[0].stored


def are_packed_alike(old: Report, new: Report) -> bool:
    """Files that did not change give away another compression level."""
    before = {f.digest: f for f in (*old.binaries, *(old.files or ())) if not f.stored}
    same = [
        (before[f.digest], f)
        for f in (*new.binaries, *(new.files or ()))
        if f.digest in before and not f.stored
    ]
    was, now = (sum(pair[side].download_bytes for pair in same) for side in (0, 1))
    relevelled = not old.solid and was > _MIN_WITNESS_BYTES and abs(now - was) > was * _LEVEL_SHARE
    return old.archive == new.archive and not relevelled


def _total(sizes: Iterable[int]) -> int:
    return max(sum(sizes), 1)
