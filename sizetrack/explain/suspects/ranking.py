"""Rank the commits between two builds. Each clue's weight is shared by the commits that fit it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec import structs

from sizetrack.errors import SizetrackError
from sizetrack.explain.commits import commit_url, commits_url
from sizetrack.explain.suspects.clone import DEEPEN, MOST_COMMITS, Clone, Commit, Patch
from sizetrack.explain.suspects.clues import Clue, clues_in, stem_of
from sizetrack.explain.suspects.edits import Edit
from sizetrack.explain.suspects.revisions import commit_of
from sizetrack.model.comparison import Comparison, Suspect
from sizetrack.model.origin import Origin
from sizetrack.text import clean, count_of, shorten

_BUILD_FILE = re.compile(
    r"(^|/)(CMakeLists\.txt|CMakePresets\.json|(GNU)?[Mm]akefile[^/]*|meson[._][^/]*|BUILD[^/]*"
    r"|WORKSPACE|setup\.(py|cfg)|Dockerfile[^/]*|[^/]*requirements[^/]*|MANIFEST\.in|Cargo\.lock"
    r"|\.gitmodules|[^/]*build[^/]*\.(py|rs)|[^/]*\.(cmake|mk|bzl|bazel|bazelrc|sh|bat|ps1|toml|ya?ml))$"
    r"|^(\.ci|ci|install|packaging|cmake|requirements|third_party/[^/]+$)"
)
_NOT_BUILT = re.compile(
    r"(^|/)(docs?|tests?|benchmarks?|examples?)/|(^|/)test_[^/]*$|\.(md|rst)$"
    r"|(^|[/_-])(tests?|lint|docs?)([_-][^/]*)?\.(ya?ml|sh)$"
)
_WORD = re.compile(r"\w+")
_MOST_SUSPECTS, _MOST_REASONS, _MOST_UNITS = 10, 2, 30
_MOST_HOMES, _MOST_HEADERS = 3, 200
_LEAST_SHARE = 0.05  # of the first suspect's score
_LEAST_SCORE, _AS_GOOD = 0.01, 0.7  # of all the bytes that moved; of the first suspect's score
_HEADER, _UNSHIPPED, _NEW_VALUE, _NEARBY, _IN_SUBJECT = 0.5, 0.1, 2.5, 0.25, 3


class _Fit(NamedTuple):
    clue: Clue
    strength: float
    reason: str
    line: str


def add_suspects(
    comparison: Comparison,
    origins: Sequence[Origin],
    clone: Clone,
    given: Sequence[str] = ("", ""),
    repository: str = "",
) -> Comparison:
    """`origins` and the `given` commits are the old and the new. Raises if one is not found."""
    old, new = (commit_of(each, clone, name) for each, name in zip(origins, given, strict=True))
    repository = repository or clone.address
    if old == new:
        note = f"Both builds are of commit {new[:10]}, so look at what they were built with."
        return structs.replace(comparison, notes=[*comparison.notes, note])
    if clone.is_cut_between(old, new):
        raise SizetrackError(DEEPEN)
    notes = list(comparison.notes)
    if clone.is_ancestor(new, old):
        old, new = new, old
        notes.append("The new build's commit is the earlier one, so suspects are what it lacks.")
    matcher = _Matcher(clues_in(comparison, *(each.report for each in origins)), clone, new)
    fits = {(each.id, each.subject): matcher.fits(each) for each in clone.commits(old, new)}
    suspects = [
        Suspect(commit, subject, reason, commit_url(repository, commit))
        for (commit, subject), reason in _ranked(fits)
    ]
    which = f"{'the newest ' * (len(fits) == MOST_COMMITS)}{count_of(len(fits), 'commit')}"
    note = f"Of {which} from {old[:10]} to {new[:10]}, " + (
        "the suspects touch what moved. That is no proof."
        if suspects
        else "none stands out from the others that touch what moved."
        if any(fits.values())
        else "none was found to touch what moved."
    )
    return structs.replace(
        comparison,
        suspects=suspects,
        commits_url=commits_url(repository, old, new),
        notes=[*notes, note],
    )


def _ranked(fits: dict[tuple[str, str], list[_Fit]]) -> Iterator[tuple[tuple[str, str], str]]:
    totals: dict[Clue, float] = defaultdict(float)
    for fit in (fit for found in fits.values() for fit in found):
        totals[fit.clue] += fit.strength

    def worth(fit: _Fit) -> float:
        return fit.clue.weight * fit.strength / max(totals[fit.clue], 1)

    scores = {commit: sum(map(worth, found)) for commit, found in fits.items() if found}
    first = max(scores.values(), default=0)
    if first < _LEAST_SCORE or sum(s >= first * _AS_GOOD for s in scores.values()) > _MOST_SUSPECTS:
        return
    floor = first * _LEAST_SHARE
    for commit in sorted(scores, key=lambda commit: -scores[commit])[:_MOST_SUSPECTS]:
        if scores[commit] >= floor:
            best = sorted(fits[commit], key=worth, reverse=True)[:_MOST_REASONS]
            reasons = (f"{fit.reason} ({fit.clue.moved})" for fit in best)
            line = next((f" The line: {fit.line}" for fit in best if fit.line), "")
            yield commit, f"it {', and '.join(reasons)}.{line}"


class _Matcher:
    def __init__(self, clues: list[Clue], clone: Clone, commit: str) -> None:
        self._files = {clue.key: clue for clue in clues if clue.kind == "file"}
        self._words = {clue.key: clue for clue in clues if clue.kind == "word"}
        self._flags = [(re.compile(c.key, re.IGNORECASE), c) for c in clues if c.kind == "flag"]
        self._homes = _homes_of(self._words, clone, commit)
        sources = defaultdict(set, {clue.name: {clue} for clue in self._files.values()})
        for path, held in self._homes.items():
            sources[_bare(path)] |= held
        self._includers = _includers_of(dict(islice(sources.items(), _MOST_UNITS)), clone, commit)

    def fits(self, commit: Commit) -> list[_Fit]:
        """The best for each clue. A sweep over the whole tree says less than a narrow change."""
        best: dict[Clue, _Fit] = {}
        breadth = 1 + math.log(len(commit.patches) or 1)
        for patch in commit.patches:
            is_built = not _NOT_BUILT.search(patch.path)
            factor = (1 if is_built else _UNSHIPPED) / breadth
            for clue, strength, *words in self._in_patch(patch):
                if not is_built and clue.name != patch.path.rpartition("/")[2]:
                    continue  # docs and tests count only where the wheel ships that very file
                if clue not in best or strength * factor > best[clue].strength:
                    best[clue] = _Fit(clue, strength * factor, *words)
        for pattern, clue in self._flags:
            if (fit := best.get(clue)) and pattern.search(commit.subject):
                best[clue] = fit._replace(strength=fit.strength * _IN_SUBJECT * breadth)
        return list(best.values())

    def _in_patch(self, patch: Patch) -> Iterator[_Fit]:
        path, name = shorten(clean(patch.path), 150), patch.path.rpartition("/")[2]
        edit = Edit(patch)
        if patch.within and not edit.changed:  # a binary file has no lines
            return
        size = 1 + math.log1p(edit.changed.total())
        if edit.sets_a_constant:
            size *= _NEW_VALUE  # a tile size or an unroll count: few words, and many bytes
        if clue := self._files.get(stem_of(name)):
            yield _Fit(clue, size, f"changes {path}", edit.line())
        includers = self._includers.get(name, ())
        for clue in includers:  # a header that many include says little of any one
            reason = f"changes {path}, which the source of {clue.name} includes"
            yield _Fit(clue, size * _HEADER / len(includers), reason, edit.line())
        for clue in self._homes.get(patch.path, ()):
            yield _Fit(clue, size * _NEARBY, f"changes {path}, which has {clue.name}", edit.line())
        for word in self._words.keys() & _WORD.findall(" ".join([patch.path, *patch.within])):
            reason = f"edits {path} in or near {word}"
            yield _Fit(self._words[word], size * _HEADER, reason, edit.line())
        for word in self._words.keys() & (edit.tokens[0].keys() | edit.tokens[1].keys()):
            strength = 2 + math.log1p(edit.changed[word])
            line = edit.line(re.compile(rf"\b{word}\b").search) or edit.line()
            yield _Fit(self._words[word], strength, f"touches {word} in {path}", line)
        if _BUILD_FILE.search(patch.path):
            for pattern, clue in self._flags:
                now, was = edit.matches(pattern)
                line = edit.line(pattern.search) if now or was else ""
                if now != was:
                    yield _Fit(
                        clue, 3, f"changes what {path} says of {clue.name}", line or edit.line()
                    )
                elif line or pattern.search(patch.path):
                    reason = f"edits {path} where it mentions {clue.name}"
                    yield _Fit(clue, 0.5, reason, line or edit.line())


def _homes_of(words: dict[str, Clue], clone: Clone, commit: str) -> dict[str, set[Clue]]:
    """The source files of the largest symbols, where few files name them."""
    mentions = clone.mentions(commit, islice(words, _MOST_UNITS))
    files = Counter(word for _, word in mentions)
    homes = defaultdict(set)
    for path, word in sorted(mentions):
        if files[word] <= _MOST_HOMES:
            homes[path].add(words[word])
    return homes


def _includers_of(sources: dict[str, set[Clue]], clone: Clone, commit: str) -> dict[str, set[Clue]]:
    """By a header's name, the clues whose sources include it, directly or through one other."""
    found: dict[str, set[Clue]] = defaultdict(set)
    for _ in range(2):
        included: dict[str, set[Clue]] = defaultdict(set)
        for path, header in clone.includes(commit, sources):
            clues = sources.get(_bare(path), set())
            found[header.rpartition("/")[2]] |= clues
            included[_bare(header)] |= clues
        sources = dict(islice(included.items(), _MOST_HEADERS))
    return found


def _bare(path: str) -> str:
    return PurePosixPath(path).stem
