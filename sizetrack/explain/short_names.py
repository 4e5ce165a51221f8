"""Short names for files. A name keeps as much of its path as tells it from all other files."""

from collections.abc import Sequence
from functools import cached_property

from sizetrack.explain.pairing.groups import Counterparts, Group
from sizetrack.model.grouping import grouped
from sizetrack.model.paths import short_name, tell_apart
from sizetrack.model.report import Report
from sizetrack.model.siblings import Family
from sizetrack.text import join_words


class Names:
    def __init__(self, old: Report, new: Report, counterparts: Counterparts) -> None:
        self._reports = old, new
        self._counterparts = counterparts
        self._short: dict[str, str] = {}

    def short(self, path: str) -> str:
        if path not in self._short:
            rivals = self._by_name.get(short_name(path), [])
            self._short |= tell_apart(rivals, self._same_as) if path in rivals else {path: path}
        return self._short[path]

    def family_of(self, path: str) -> Family | None:
        return self._counterparts.new_families.get(path) or self._counterparts.old_families.get(
            path
        )

    def of_groups(self, groups: Sequence[Group]) -> str:
        """Several binaries in a few words. The first matters most."""
        groups = list({group.contents: group for group in groups[::-1]}.values())[::-1]
        names = [self.short(group.path) for group in groups]
        if len(names) < 3:
            return join_words(names)
        family, *others = {self.family_of(group.path) for group in groups}
        if family and not others:
            return f"{len(groups)} builds of {family.name}"
        return f"{names[0]} and {len(names) - 1:,} other binaries"

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = {file.path for r in self._reports for file in r.members}
        return grouped(sorted(paths), short_name)

    @cached_property
    def _same_as(self) -> dict[str, str]:
        """A binary that moved is one thing, and needs no telling from itself."""
        pairs = (
            group for group in self._counterparts.groups if len(group.old) == len(group.new) == 1
        )
        in_new = {binary.path for binary in self._reports[1].binaries}
        return {g.old[0].path: g.new[0].path for g in pairs if g.old[0].path not in in_new}
