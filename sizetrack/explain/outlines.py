"""Explain the difference between two outlines: by files, since nothing inside them is known."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sizetrack.explain.comparison import Cause, Comparison, Evidence, Kind, Row, Side
from sizetrack.explain.outside import package_of
from sizetrack.explain.pairing.files import grouped, pair_other_files
from sizetrack.explain.words.summary import headline
from sizetrack.measure.outline import Outline
from sizetrack.measure.paths import TOP_LEVEL, folder_of, short_names
from sizetrack.measure.report import File
from sizetrack.quantities import Measure, Sizes
from sizetrack.sizes import format_delta, format_size
from sizetrack.text import count_of, join_words

_ALONE = 0.03  # of all that moved; smaller files are told by folder
_NOTABLE = 0.1  # of the largest cause
_MOST_TOLD, _MOST_ROWS = 4, 12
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
    causes = [_cause(names.get(of, ""), of, alike, size) for (_, of), alike in groups.items()]
    causes.sort(key=lambda cause: (-abs(cause.delta(size)), cause.kind, cause.subject))
    lines = [f"{headline('The build', before, after, size)}.", *_story(causes, size)]
    return Comparison(
        old=before,
        new=after,
        binary="",
        size=size,
        download_delta=after.download_bytes - before.download_bytes,
        installed_delta=after.installed_bytes - before.installed_bytes,
        summary=" ".join([*lines, *_dependencies(old, new)]),
        causes=causes,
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


def _cause(name: str, subject: str, moves: list[_Move], size: Measure) -> Cause:
    kind, change = moves[0].kind, Sizes.total(move.change for move in moves)
    place = "at the top level" if subject == TOP_LEVEL else f"in {subject}"
    what = name or f"{count_of(len(moves), 'file')} {place}"
    delta, were = change[size], "was" if len(moves) == 1 else "were"
    if kind == "file_changed":
        verb = "shrank" if delta < 0 else "grew"
        text, label = f"{what} {verb} by {format_size(abs(delta))}.", f"{name or subject} {verb}"
    elif kind.startswith("file_"):
        verb = kind.removeprefix("file_")
        text, label = f"{what} ({format_delta(delta)}) {were} {verb}.", f"{what} {verb}"
    elif kind == "archive_compression":
        how = "worse" if change.download > 0 else "better"
        text = f"The same files are packed {how} ({format_delta(change.download)} to download)."
        label = "Archive compression"
    else:
        text = f"The archive's headers changed ({format_delta(change.download)} to download)."
        label = "Archive headers"
    largest = sorted(moves, key=lambda move: -abs(move.change[size]))[:_MOST_ROWS]
    rows = [
        Row(m.path, m.change.installed, m.change.download, share=m.change[size] / (delta or 1))
        for m in largest
    ]
    share = sum(row.share or 0 for row in rows)
    table = Evidence("files", "Files", "installed", rows, len(moves) - len(rows), share)
    return Cause(kind, subject, change.download, change.installed, text, label, evidence=[table])


def _story(causes: list[Cause], size: Measure) -> list[str]:
    floor = max(abs(causes[0].delta(size)) * _NOTABLE, 1) if causes else 0
    told = [cause for cause in causes[:_MOST_TOLD] if abs(cause.delta(size)) >= floor]
    if not told:
        return []
    first, *others = (cause.text for cause in told)
    lines = [f"By files, in {size} bytes, {re.sub(r'^The ', 'the ', first)}", *others]
    rest = sum(cause.delta(size) for cause in causes[len(told) :])
    return [*lines, f"All else comes to {format_delta(rest)}."] if abs(rest) >= floor else lines


def _dependencies(old: Outline, new: Outline) -> list[str]:
    """What left a wheel has often gone there."""
    before, after = ({package_of(line) for line in each.facts.dependencies} for each in (old, new))
    if new.download_bytes < old.download_bytes and after - before:
        return [f"It now also depends on {join_words(sorted(after - before), most=4)}."]
    if new.download_bytes > old.download_bytes and before - after:
        return [f"It no longer depends on {join_words(sorted(before - after), most=4)}."]
    return []
