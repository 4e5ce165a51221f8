"""Whose bytes are whose, in terms that hold for both sides of a comparison."""

from dataclasses import dataclass
from functools import cached_property

from sizetrack.explain.analysers import Analysers
from sizetrack.explain.pairing.groups import Group
from sizetrack.model.report import HOST, OWN, Binary, is_library

ANYONE = ""  # the owner of bytes whose owner cannot be compared between the builds


@dataclass(frozen=True)
class Owners:
    group: Group
    analysers: Analysers

    def of(self, component: str) -> str:
        if not self._comparable:
            return ANYONE
        return OWN if component in self._bundled_on_one_side else component

    def of_host(self, binary: Binary, component: str) -> str:
        """Host bytes belong to a linked-in library only by symbols that both sides have."""
        if is_library(component) and self.have_symbols:
            return self.of(component)
        return self.of(binary.facts.bundled or OWN)

    @property
    def of_unnamed(self) -> str:
        """Host bytes that are not told apart by binary."""
        owner, *others = {self.of_host(binary, HOST) for binary in self.group.binaries}
        return self.of(OWN) if others else owner

    @cached_property
    def have_symbols(self) -> bool:
        return not any(binary.facts.stripped for binary in self._largest)

    @cached_property
    def are_stripped(self) -> bool:
        return all(binary.facts.stripped for binary in self._largest)

    @property
    def _largest(self) -> list[Binary]:
        return [max(side, key=lambda b: b.bytes) for side in (self.group.old, self.group.new)]

    @cached_property
    def _comparable(self) -> bool:
        bundled = {binary.facts.bundled for binary in self.group.binaries}
        return self.analysers.same or (self.analysers.same_linked_in and len(bundled) == 1)

    @cached_property
    def _bundled_on_one_side(self) -> set[str]:
        """A library that a repair tool moved is the same code as before it did."""
        old = {name for binary in self.group.old for name in binary.components}
        new = {name for binary in self.group.new for name in binary.components}
        return {binary.facts.bundled for binary in self.group.binaries} & (old ^ new)
