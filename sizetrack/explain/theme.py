"""What a finding is made from: causes of one kind, and all that is known of the two builds."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from sizetrack.explain.analysers import Analysers
from sizetrack.explain.ledger import Account, Entry
from sizetrack.explain.movers.gpu import GpuMovers
from sizetrack.explain.movers.host import HostMovers
from sizetrack.explain.outside import Outside
from sizetrack.explain.pairing.groups import Group
from sizetrack.explain.short_names import Names
from sizetrack.explain.words import forms
from sizetrack.explain.words.finding import Finding
from sizetrack.model.comparison import Kind
from sizetrack.model.quantities import Measure
from sizetrack.model.report import Binary

# A part with this share of a cause is what the cause is "mostly" about.
MOSTLY = 0.6
# A part with less than this share of a cause is not worth its words.
NOTABLE = 0.08

K = TypeVar("K")


@dataclass(frozen=True)
class Context:
    old: Outside
    new: Outside
    groups: list[Group]
    names: Names
    analysers: Analysers
    gpu_movers: GpuMovers
    host_movers: dict[int, HostMovers] = field(default_factory=dict)  # by the account's id


@dataclass(frozen=True, eq=False)
class Theme:
    """Accounts of one kind that are told together, in one of the two sizes."""

    accounts: list[Account]
    size: Measure
    context: Context

    @cached_property
    def account(self) -> Account:
        """All of them as one, under the first one's subject."""
        first = self.accounts[0]
        if len(self.accounts) == 1:
            return first
        return Account(
            first.kind, first.subject, [e for each in self.accounts for e in each.entries]
        )

    @property
    def kind(self) -> Kind:
        return self.accounts[0].kind

    @property
    def subjects(self) -> list[str]:
        return [account.subject for account in self.accounts]

    @cached_property
    def delta(self) -> int:
        return sum(account.change[self.size] for account in self.accounts)

    @property
    def arrived(self) -> bool:
        return self.kind.endswith("_added")

    @property
    def having(self) -> Outside:
        """For what came or went, the build that has it."""
        return self.context.new if self.arrived else self.context.old

    @property
    def lacking(self) -> Outside:
        return self.context.old if self.arrived else self.context.new

    @property
    def binaries(self) -> list[Binary]:
        return [binary for group in self.account.groups for binary in group.binaries]

    @property
    def host_movers(self) -> HostMovers:
        movers = HostMovers(self.accounts[0], self.context.analysers)
        return self.context.host_movers.setdefault(id(self.accounts[0]), movers)

    def by(self, key: Callable[[Entry], K]) -> list[tuple[K, float]]:
        """Shares of the whole, those that moved with it first."""
        shares = [
            (name, size / (self.delta or 1)) for name, size in self.account.by(key, self.size)
        ]
        return sorted(shares, key=lambda row: -row[1])

    def share(self, counts: Callable[[Entry], object]) -> float:
        part = sum(entry.change[self.size] for entry in self.account.entries if counts(entry))
        return part / (self.delta or 1)

    @cached_property
    def main_groups(self) -> list[Group]:
        """The one or two binaries, with their copies, that are nearly all of it; else all."""
        shares = [(group, share) for group, share in self.by(lambda e: e.group) if group]
        by_contents: dict[object, float] = defaultdict(float)
        for group, share in shares:
            by_contents[group.contents] += share
        chosen, covered = set(), 0.0
        for contents, share in sorted(by_contents.items(), key=lambda row: -row[1]):
            if covered < 1 - NOTABLE / 2:
                chosen.add(contents)
                covered += share
        if len(chosen) > 2:  # they will be counted, and not named
            return [group for group, share in shares if share > 0]
        return [group for group, _ in shares if group.contents in chosen]

    @property
    def place(self) -> Finding | str:
        names, groups = self.context.names, self.main_groups
        if len(groups) == 1 and groups[0].renamed and not groups[0].main.facts.bundled:
            old = names.short(groups[0].old[0].path)
            return forms.FORMERLY(name=names.short(groups[0].path), old=old)
        if len(groups) == 1 and len(groups[0].binaries) > 2:
            return forms.WITH_PARTS(name=names.short(groups[0].path))
        return names.of_groups(groups)

    @property
    def in_installed_bytes(self) -> Finding | None:
        """For figures that are known in installed bytes alone."""
        return None if self.size == "installed" else forms.IN_INSTALLED_BYTES()
