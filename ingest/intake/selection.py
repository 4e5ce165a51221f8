"""Which of a source's files to download: all that is new, and a bounded part of the past."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from ingest.intake.listing import Listed
from ingest.models import SeenFile, Source
from sizetrack.sizes import format_size
from sizetrack.sources.order import position
from sizetrack.text import count_of

DEFAULT_LAST = 10


@dataclass(frozen=True)
class Choice:
    file: Listed
    backfill: bool


def choose(
    source: Source, files: list[Listed], seen: Mapping[str, SeenFile], now: datetime
) -> list[Choice]:
    """The files not yet taken that should be, newest first."""
    last = source.last or (None if source.since else DEFAULT_LAST)
    by_series = defaultdict(list)
    for file in sorted(files, key=lambda file: _position(file, now), reverse=True):
        if not file.entry.yanked:
            by_series[tuple(file.name.series_key.values())].append(file)
    ranked = []
    for series in by_series.values():
        # However long nobody looked, what came after a file that was taken is news.
        taken = [i for i, file in enumerate(series) if (s := seen.get(file.entry.path)) and s.taken]
        for rank, file in enumerate(series):
            known = seen.get(file.entry.path)
            day = file.name.built or (file.entry.uploaded or now).date()
            in_bounds = (last is None or rank < last) and not (source.since and day < source.since)
            continues = not known and bool(taken) and rank < taken[-1]
            if (in_bounds or continues) and not (known and known.taken):
                # Of a series that appears later, only the newest build is news.
                is_news = continues or (not known and rank == 0 and source.listed_at is not None)
                ranked.append((rank, Choice(file, backfill=not is_news)))
    return [choice for _, choice in sorted(ranked, key=lambda pair: pair[0])]


def describe(sizes: list[int | None]) -> str:
    """`3 files, 1.2 GB`, for the sizes that a listing gave."""
    known = [size for size in sizes if size is not None]
    text = count_of(len(sizes), "file")
    if not known:
        return f"{text} (the index gives no sizes)" if sizes else text
    total = format_size(sum(known))
    return f"{text}, at least {total}" if len(known) < len(sizes) else f"{text}, {total}"


def _position(file: Listed, now: datetime) -> str:
    name = file.name
    return position(name.channel, name.version, name.number, file.entry.uploaded or now)
