"""Facts that differ between two builds, and libraries that moved in or out of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from sizetrack.explain.comparison import Change
from sizetrack.explain.groups import Group
from sizetrack.measure.paths import short_name, stable_name
from sizetrack.measure.report import Binary, Report
from sizetrack.measure.signatures import load_signatures
from sizetrack.text import join_words, natural_key, shorten

_PACKAGE = re.compile(r"[\w.-]*")
_COMMIT = re.compile(r"[0-9a-f]{7,40}")


@dataclass(frozen=True)
class Outside:
    """What a build expects to find outside itself."""

    needed: dict[str, str]  # by stable name
    dependencies: dict[str, str]  # by package name

    @classmethod
    def of(cls, report: Report) -> "Outside":
        binaries = report.binaries
        shipped = {_library_key(name) for b in binaries for name in (b.name, b.facts.soname)}
        needed = {_library_key(name): name for b in binaries for name in b.facts.needed}
        return cls(
            {key: name for key, name in needed.items() if key not in shipped},
            {_package(text): text for text in report.facts.dependencies},
        )

    def providers_of(self, subject: str) -> dict[str, str]:
        """The ways in which a library, given by component or path, is expected from outside."""
        found = {
            "needed library": self._needed_libraries.get(subject)
            or self.needed.get(_library_key(subject)),
            "dependency": self._packaged_libraries.get(subject),
        }
        return {way: name for way, name in found.items() if name}

    @cached_property
    def _needed_libraries(self) -> dict[str, str]:
        names = sorted(self.needed.values(), key=len, reverse=True)
        return {load_signatures().of_file(name): name for name in names}

    @cached_property
    def _packaged_libraries(self) -> dict[str, str]:
        return {load_signatures().of_package(name): name for name in self.dependencies}


def list_changes(
    old: Report, new: Report, groups: list[Group], outside: tuple[Outside, Outside]
) -> list[Change]:
    before, after = ([b for group in groups for b in group.side(n)] for n in (False, True))
    changes = list(_regrouped(groups))
    for kind, title, was, now in (
        ("toolkit", "CUDA", {old.facts.cuda}, {new.facts.cuda}),
        ("toolkit", "HIP", {old.facts.hip}, {new.facts.hip}),
        ("toolkit", "Toolkits in the GPU code", *_facts(before, after, "cuda_versions")),
        ("compiler", "Compilers", *_facts(before, after, "compilers")),
        ("codec", "Fatbin codecs", *_facts(before, after, "fatbin_codecs")),
    ):
        if _listed(was) != _listed(now) and any(was) and any(now):
            if was - now and now - was:
                was, now = was - now, now - was
            changes.append(Change(kind, f"{title}: {_listed(was)} → {_listed(now)}"))
    for stripped, words in ((True, "Now stripped"), (False, "No longer stripped")):
        if names := [g.label for g in groups if _stripped(g) == (not stripped, stripped)]:
            changes.append(Change("stripped", f"{words}: {join_words(names)}"))
    changes += _keyed("needed", "Needed libraries", *(side.needed for side in outside))
    changes += _keyed("dependency", "Dependencies", *(side.dependencies for side in outside))
    return changes


def commits_url(repository: str, old: str, new: str) -> str:
    """GitHub, GitLab and Gitea all answer this form."""
    known = old != new and _COMMIT.fullmatch(old) and _COMMIT.fullmatch(new)
    if not known or not repository.startswith(("https://", "http://")):
        return ""
    return f"{repository.rstrip('/').removesuffix('.git')}/compare/{old}...{new}"


def _library_key(name: str) -> str:
    return stable_name(name.rpartition("/")[2]).lower()


def _package(requirement: str) -> str:
    match = _PACKAGE.match(requirement)
    return match[0].lower().replace("_", "-") if match else ""


def _facts(old: list[Binary], new: list[Binary], fact: str) -> tuple[set[str], set[str]]:
    was, now = ({value for b in side for value in getattr(b.facts, fact)} for side in (old, new))
    return was, now


def _listed(values: set[str]) -> str:
    """`GCC: (GNU) 7.3.1 20180303 (Red Hat 7.3.1-5)` is `GCC 7.3.1`."""
    short = {
        shorten(re.sub(r"^GCC: \(.*?\) ([0-9.]+).*", r"GCC \1", value), 60) for value in values
    }
    return join_words(sorted(short, key=natural_key))


def _stripped(group: Group) -> tuple[bool, ...]:
    return tuple(all(b.facts.stripped for b in side) for side in (group.old, group.new) if side)


def _regrouped(groups: list[Group]) -> Iterator[Change]:
    renamed = []
    for group in groups:
        old, new = (
            join_words(sorted(short_name(b.path) for b in side)) for side in (group.old, group.new)
        )
        if len(group.old) + len(group.new) > 2:
            kind = "split" if len(group.new) > len(group.old) else "merged"
            yield Change(kind, f"Compared as one library: {old} → {new}")
        elif old and new and stable_name(old) != stable_name(new):
            renamed.append(f"{old} → {new}")
    if renamed:
        yield Change("renamed", f"Renamed: {join_words(renamed)}")


def _keyed(kind: str, title: str, old: dict[str, str], new: dict[str, str]) -> Iterator[Change]:
    for verb, items in (
        ("added", [new[key] for key in new.keys() - old.keys()]),
        ("removed", [old[key] for key in old.keys() - new.keys()]),
        ("changed", [f"{old[k]} → {new[k]}" for k in old.keys() & new.keys() if old[k] != new[k]]),
    ):
        if items:
            yield Change(kind, f"{title} {verb}: {join_words(sorted(items), most=12)}")
