"""Which of a source's files to download: all that is new, and a bounded part of the past."""

from collections import defaultdict
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from ingest.intake.listing import Listed
from ingest.models import Source
from sizetrack.naming.filenames import Name
from sizetrack.naming.order import branch_of, is_final
from sizetrack.sizes import format_size
from sizetrack.text import count_of
from sizetrack.watch.retirement import BEHIND_DAYS

DEFAULT_LAST = 10

Line = list[tuple[str, Listed]]  # one series' files with their positions, newest first


@dataclass(frozen=True)
class Choice:
    file: Listed
    backfill: bool
    behind: int = 0  # how many files that nothing else orders are listed after it


def lines_of(files: list[Listed], now: datetime) -> list[Line]:
    """Of files with one position, the one that is listed last is taken for the newest."""
    by_series = defaultdict(list)
    for file in reversed(files):
        if not file.entry.yanked:
            position = file.name.position(file.entry.uploaded or now)
            by_series[tuple(file.name.series_key.values())].append((position, file))
    lines = reversed(by_series.values())
    return [sorted(line, key=lambda pair: pair[0], reverse=True) for line in lines]


def choose(
    source: Source,
    lines: list[Line],
    taken: Mapping[str, bool],
    now: datetime,
    outlined: Container[str] = (),
    is_later: Callable[[str, Listed], bool] = lambda position, file: False,
) -> list[Choice]:
    """The files not yet taken that should be, newest first. `taken` has all that were seen.

    `is_later` says that a file came after all that the project knew of its package.
    """
    last = source.last or (None if source.since else DEFAULT_LAST)
    current = {id(line) for line in current_lines(source, lines)}
    ranked = []
    for line in lines:
        # However long nobody looked, what came after a file that was taken or outlined is news.
        known = (at for at, f in line if taken.get(f.entry.path) or f.entry.path in outlined)
        floor = min(known, default=None)
        behind = 0
        for rank, (position, file) in enumerate(line):
            behind = behind + 1 if rank and position == line[rank - 1][0] else 0
            is_unseen = file.entry.path not in taken
            in_bounds = id(line) in current and (last is None or rank < last)
            if in_bounds and source.since:
                in_bounds = (file.name.built or (file.entry.uploaded or now).date()) >= source.since
            follows_floor = floor is not None and position >= floor
            continues = is_unseen and (follows_floor or is_later(position, file))
            if (in_bounds or continues) and not taken.get(file.entry.path):
                # Of a series that appears later, the newest build is news in any case.
                is_news = continues or (is_unseen and rank == 0 and source.listed_at is not None)
                ranked.append((rank, Choice(file, not is_news, behind)))
    return [choice for _, choice in sorted(ranked, key=lambda pair: pair[0])]


def current_lines(source: Source, lines: list[Line]) -> list[Line]:
    """Without those that the package has left behind, if the source skips them."""
    if not source.skips_retired:
        return lines
    newest: dict[tuple[str, str], Name] = {}
    for line in sorted(lines, key=lambda line: line[0][0]):
        name = line[0][1].name
        # A release candidate for one variant does not retire the others.
        if name.channel == "nightly" or is_final(name.version):
            newest[name.package, name.channel] = name

    def is_retired(name: Name) -> bool:
        leader = newest.get((name.package, name.channel), name)
        if name.built and leader.built:
            return (leader.built - name.built).days >= BEHIND_DAYS
        return branch_of(name.version) < branch_of(leader.version)

    return [line for line in lines if not is_retired(line[0][1].name)]


def doubt_about_order(lines: list[Line]) -> str:
    for line in lines:
        for (position, file), (next_position, other) in pairwise(line[:100]):
            if position == next_position and file.name.channel == "nightly":
                names = [each.entry.filename for each in (file, other)]
                examples = " and ".join(names) if len(set(names)) > 1 else f"those named {names[0]}"
                return (
                    f"The order of files such as {examples} "
                    "cannot be told from their names or upload times. Of those that were there at "
                    "first, the last listed are taken; every file that appears later is taken too."
                )
    return ""


def describe(sizes: list[int | None]) -> str:
    """`3 files, 1.2 GB`, for the sizes that a listing gave."""
    known = [size for size in sizes if size is not None]
    text = count_of(len(sizes), "file")
    if not known:
        return f"{text} (the index gives no sizes)" if sizes else text
    total = format_size(sum(known))
    return f"{text}, at least {total}" if len(known) < len(sizes) else f"{text}, {total}"
