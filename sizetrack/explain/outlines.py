"""Explain the difference between two outlines: by files, since nothing inside them is known."""

from collections.abc import Iterator
from dataclasses import dataclass

from sizetrack.explain.compare import MOST_ROWS
from sizetrack.explain.pairing.files import pair_other_files
from sizetrack.explain.words import forms
from sizetrack.explain.words.finding import Finding, phrase, sentences
from sizetrack.explain.words.summary import PlainTopic, summarise
from sizetrack.model.comparison import Cause, Comparison, Evidence, Kind, Row, Side
from sizetrack.model.grouping import grouped
from sizetrack.model.outline import Outline
from sizetrack.model.paths import TOP_LEVEL, folder_of, short_names
from sizetrack.model.quantities import Measure, Sizes
from sizetrack.model.report import File
from sizetrack.text import package_of

_ALONE = 0.03  # of all that moved; smaller files are told by folder
_NOTABLE = 0.1  # of the largest cause, for all that is not told
_OF_THE_ARCHIVE = {
    "archive_compression": (forms.ARCHIVE_COMPRESSION, forms.LABEL_ARCHIVE_COMPRESSION()),
    "other": (forms.ARCHIVE_HEADERS, forms.LABEL_OTHER()),
}
_NOTE = "Only the archives' directories were read, so causes end at files."


@dataclass(frozen=True)
class _Move:
    kind: Kind
    path: str
    change: Sizes


def compare_outlines(old: Outline, new: Outline, size: Measure = "download") -> Comparison:
    before, after = (
        Side(each.filename, "", each.facts.commit, each.download_bytes, each.installed_bytes)
        for each in (old, new)
    )
    moves = list(_moves(old.files, new.files))
    headers = after.download_bytes - before.download_bytes - sum(m.change.download for m in moves)
    moves = [m for m in (*moves, _Move("other", "archive headers", Sizes(0, headers))) if m.change]
    floor = max(sum(abs(move.change[size]) for move in moves) * _ALONE, 1)
    large = {move.path for move in moves if abs(move.change[size]) >= floor}
    names = _names(large, old, new)
    groups = grouped(moves, lambda move: (move.kind, _subject(move, move.path in large)))
    found = [_cause(names.get(of, ""), of, alike, size) for (_, of), alike in groups.items()]
    found.sort(key=lambda each: (-abs(each[0].delta(size)), each[0].kind, each[0].subject))
    topics = [PlainTopic(c.delta(size), abs(c.delta(size)), finding) for c, finding in found]

    def beside(told: list[PlainTopic], _: object) -> list[Finding]:
        rest = sum(topic.delta for topic in topics) - sum(topic.delta for topic in told)
        is_notable = rest and abs(rest) >= topics[0].weight * _NOTABLE
        return ([forms.ALL_ELSE(delta=rest)] if is_notable else []) + _dependencies(old, new)

    sides, subject = (before, after), forms.THE_BUILD()
    return Comparison(
        old=before,
        new=after,
        binary="",
        size=size,
        download_delta=after.download_bytes - before.download_bytes,
        installed_delta=after.installed_bytes - before.installed_bytes,
        summary=summarise(subject, sides, size, topics, opening=forms.BY_FILES, after=beside),
        causes=[cause for cause, _ in found],
        changes=[],
        commits_url="",
        notes=[_NOTE],
    )


def _moves(old: list[File], new: list[File]) -> Iterator[_Move]:
    same = {*old} & {*new}  # most files, and they need neither a pair nor a move
    pairing = pair_other_files([f for f in old if f not in same], [f for f in new if f not in same])
    for before, after in pairing.pairs:
        kind: Kind = "archive_compression" if before.digest == after.digest else "file_changed"
        yield _Move(kind, after.path, Sizes.of(after) - Sizes.of(before))
    yield from (_Move("file_removed", file.path, -Sizes.of(file)) for file in pairing.gone)
    yield from (_Move("file_added", file.path, Sizes.of(file)) for file in pairing.new)


def _subject(move: _Move, is_large: bool) -> str:
    if not move.kind.startswith("file_"):
        return ""
    return move.path if is_large else folder_of(move.path)


def _names(paths: set[str], old: Outline, new: Outline) -> dict[str, str]:
    """Short, and unlike the name of any other file in either build."""
    endings = {path.rpartition("/")[2] for path in paths}
    rivals = (f.path for f in (*old.files, *new.files) if f.path.rpartition("/")[2] in endings)
    return short_names([*sorted(paths), *rivals])


def _cause(name: str, subject: str, moves: list[_Move], size: Measure) -> tuple[Cause, Finding]:
    kind, change = moves[0].kind, Sizes.total(move.change for move in moves)
    delta, is_one = change[size], len(moves) == 1
    what: object = name or forms.IN_FOLDER(
        what=forms.FILES(count=len(moves), is_one=is_one),
        folder=forms.TOP_FOLDER() if subject == TOP_LEVEL else subject,
    )
    if kind == "file_changed":
        finding = forms.GREW(what=what, delta=delta)
        label = forms.LABEL_GREW(name=name or subject, delta=delta)
    elif kind.startswith("file_"):
        arrived, sized = kind == "file_added", forms.WITH_BYTES(what=what, delta=delta, remark=None)
        finding = forms.CAME_OR_WENT(what=sized, is_one=is_one, arrived=arrived, instead=None)
        label = forms.LABEL_ADDED(name=what, arrived=arrived)
    else:
        form, label = _OF_THE_ARCHIVE[kind]
        finding = form(delta=change.download)
        if size == "installed":
            finding = forms.ONLY_IN(finding=finding, is_installed=False)
    largest = sorted(moves, key=lambda move: -abs(move.change[size]))[:MOST_ROWS]
    rows = [
        Row(m.path, m.change.installed, m.change.download, share=m.change[size] / (delta or 1))
        for m in largest
    ]
    share = sum(row.share or 0 for row in rows)
    table = Evidence("files", "Files", "installed", rows, len(moves) - len(rows), share)
    words = sentences([finding]), phrase(label)
    return Cause(
        kind, subject, change.download, change.installed, *words, evidence=[table]
    ), finding


def _dependencies(old: Outline, new: Outline) -> list[Finding]:
    """What left a wheel has often gone there."""
    before, after = ({package_of(line) for line in each.facts.dependencies} for each in (old, new))
    if new.download_bytes < old.download_bytes and after - before:
        return [forms.NOW_DEPENDS(packages=sorted(after - before))]
    if new.download_bytes > old.download_bytes and before - after:
        return [forms.NO_LONGER_DEPENDS(packages=sorted(before - after))]
    return []
