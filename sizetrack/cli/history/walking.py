"""Read the outlines along each line, a few at once, and explain the jumps between neighbours."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from sizetrack.errors import SizetrackError
from sizetrack.explain.outlines import compare_outlines
from sizetrack.model.comparison import Comparison
from sizetrack.model.history import Leap, Reading
from sizetrack.model.outline import Outline
from sizetrack.naming.following import Stop
from sizetrack.remote.listing.places import Offer
from sizetrack.remote.outlines import AT_ONCE, OutlineReader, TooMuchError
from sizetrack.watch.jumps import size_that_jumps


@dataclass
class Walk:
    builds: list[Reading] = field(default_factory=list)
    jumps: list[Leap] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    offers: dict[Reading, Offer] = field(default_factory=dict)


def walk(
    lines: Mapping[str, list[Stop]],
    offers: Mapping[str, Offer],
    reader: OutlineReader,
    progress: Callable[[float], None],
) -> Walk:
    """A file that cannot be read is left out, and its neighbours are compared."""

    def read(stop: Stop) -> Outline | str:
        try:
            return reader.read(offers[stop.path])
        except TooMuchError:
            raise
        except SizetrackError as error:
            return str(error)

    found, stops = Walk(), [(label, stop) for label, line in lines.items() for stop in line]
    previous: tuple[Reading, Outline] | None = None
    pool = ThreadPoolExecutor(AT_ONCE)
    try:
        outlines = pool.map(read, (stop for _, stop in stops))
        for done, ((label, stop), outline) in enumerate(zip(stops, outlines, strict=True), 1):
            progress(done / len(stops))
            if isinstance(outline, str):
                found.unread.append(outline)
                continue
            sizes = outline.download_bytes, outline.installed_bytes
            name = stop.name
            tags = name.python, "any" if name.os == "any" else "-".join(stop.platform)
            entry = Reading(outline.filename, name.version, label, *tags, stop.day, *sizes)
            found.builds.append(entry)
            found.offers[entry] = offers[stop.path]
            if (
                previous
                and previous[0].series == label
                and (size := size_that_jumps(previous[0], entry))
            ):
                comparison = compare_outlines(previous[1], outline, size)
                found.jumps.append(leap(previous[0], entry, comparison, deep=False))
            previous = entry, outline
    finally:
        pool.shutdown(cancel_futures=True)
    return found


def leap(old: Reading, new: Reading, comparison: Comparison, deep: bool) -> Leap:
    summary = comparison.summary
    if old.python != new.python:
        summary += f" The Python differs too: {old.python}, then {new.python}."
    if old.platform != new.platform:
        summary += f" The platform differs too: {old.platform}, then {new.platform}."
    deltas = comparison.download_delta, comparison.installed_delta
    return Leap(old, new, *deltas, summary, deep, comparison)
