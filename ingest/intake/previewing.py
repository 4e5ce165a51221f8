"""What a first poll of unsaved sources would download. Nothing is saved or downloaded."""

from collections import defaultdict
from copy import copy
from statistics import mean

from django.utils import timezone
from msgspec import Struct

from ingest.intake import polling, selection
from ingest.intake.listing import Listed
from ingest.intake.listing.reaching import client_for
from ingest.models import Series, Source
from ingest.storage.naming import arranged_names
from sizetrack.errors import FetchError
from sizetrack.net.download import size_at
from sizetrack.sizes import format_size
from sizetrack.text import count_of

LARGE_BYTES = 10 * 10**9
_LARGE_UNSIZED = 50  # files
_MOST_ASKED = 20


class PreviewFile(Struct, frozen=True):
    filename: str
    variant: str
    bytes: int | None


class PreviewSeries(Struct, frozen=True):
    label: str
    channel: str
    files: int
    newest: str


class Preview(Struct, frozen=True):
    text: str
    files: list[PreviewFile]
    errors: list[str]
    series: list[PreviewSeries]
    warnings: list[str]
    is_large: bool


def preview(sources: list[Source]) -> Preview:
    now = timezone.now()
    sources = [_numbered(source, number) for number, source in enumerate(sources)]
    listed = list(polling.list_sources(sources, set(), now))
    names = arranged_names([], polling.published(listed, now))
    chosen: dict[tuple[str, ...], list[tuple[Source, Listed]]] = defaultdict(list)
    warnings = []
    for source, found in listed:
        lines = selection.lines_of(polling.with_names(source, found, names).files, now)
        warnings.append(selection.doubt_about_order(lines))
        for choice in selection.choose(source, lines, {}, now):
            chosen[tuple(choice.file.name.series_key.values())].append((source, choice.file))
    groups = [chosen[key] for key in sorted(chosen)]
    files = [
        PreviewFile(file.entry.filename, file.name.series_key["variant"], file.entry.size)
        for group in groups
        for _, file in group
    ]
    sizes = [file.bytes for file in files]
    text, total = selection.describe(sizes), _estimate(groups)
    if total is not None and None in sizes:
        text += f", about {format_size(total)} in all"
    if any(source.outlined for source in sources) and (
        past := sum(not f.entry.yanked for _, found in listed for f in found.files) - len(files)
    ):
        warnings.append(
            f"Of {count_of(past, 'older file')}, directories are read, and both sides of each jump "
            "are downloaded too. A number of past builds, or a date, bounds that."
        )
    return Preview(
        text,
        files,
        [found.error for _, found in listed if found.error],
        [_series_of(group[0][1], len(group)) for group in groups],
        [warning for warning in warnings if warning],
        len(files) > _LARGE_UNSIZED if total is None else total > LARGE_BYTES,
    )


def _numbered(source: Source, number: int) -> Source:
    """A copy with an id of its own, which no stored source has."""
    numbered = copy(source)
    numbered.pk = -number - 1
    return numbered


def _series_of(newest: Listed, files: int) -> PreviewSeries:
    series = Series(**newest.name.series_key)
    return PreviewSeries(series.label, series.channel, files, newest.name.version)


def _estimate(groups: list[list[tuple[Source, Listed]]]) -> int | None:
    """Where the index gives no sizes, the newest file of some series speaks for the others."""
    sizes = [group[0][1].entry.size for group in groups]
    unsized = [index for index, size in enumerate(sizes) if size is None]
    for index in unsized[:: len(unsized) // _MOST_ASKED + 1]:
        source, file = groups[index][0]
        try:
            with client_for(source) as client:
                sizes[index] = size_at(client, file.entry.url)
        except FetchError:
            break
    known = [size for size in sizes if size is not None]
    if not known:
        return None
    usual = round(mean(known))
    pairs = zip(groups, sizes, strict=True)
    return sum(file.entry.size or size or usual for group, size in pairs for _, file in group)
