"""What a first poll of unsaved sources would download. Nothing is saved or downloaded."""

from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass
from itertools import pairwise
from statistics import mean

from django.core.exceptions import ValidationError
from django.utils import timezone
from msgspec import Struct

from ingest.intake import polling, selection
from ingest.intake.allowance import needs_a_yes
from ingest.intake.listing import Listed, SourceFiles
from ingest.intake.listing.reaching import client_for
from ingest.models import Series, Source
from ingest.models.projects import DOWNLOAD_BOUND
from ingest.storage.naming import arranged_names
from sizetrack.errors import FetchError
from sizetrack.remote.listing.skipping import describe_skipped
from sizetrack.remote.net.download import size_at
from sizetrack.remote.outlines import AT_ONCE
from sizetrack.sizes import format_size
from sizetrack.text import count_of
from sizetrack.watch.rules import default_rules

_MOST_ASKED = 200  # for their sizes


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
    most_bytes: int  # with all that may follow, to explain the past and to judge releases
    allowances: list[int]  # for each source, which keep it within that


@dataclass(frozen=True)
class _Share:
    """One source's part in a preview."""

    files: list[Listed]  # the newest of each series, and both sides of each jump
    sizes: dict[str, int]  # by path, of all files whose size could be had
    others: list[Listed]  # outlined, and downloaded only if a rule or the gate needs them
    uncharged: list[Listed]  # of the files; an allowance cannot count a size that is not listed
    skipped: Counter[str]
    warning: str

    def bytes_of(self, files: list[Listed]) -> int:
        usual = round(mean(self.sizes.values() or [0]))
        return sum(self.sizes.get(file.entry.path, usual) for file in files)


def preview(sources: list[Source]) -> Preview:
    now = timezone.now()
    sources = [_numbered(source, number) for number, source in enumerate(sources)]
    listed = list(polling.list_sources(sources, set(), now))
    names = arranged_names([], polling.published(listed, now))
    shares = [_share_of(each, polling.with_names(each, found, names)) for each, found in listed]
    by_series = defaultdict(list)
    for share in shares:
        for file in share.files:
            by_series[file.name.line].append((file, share.sizes.get(file.entry.path)))
    groups = [by_series[line] for line in sorted(by_series)]
    files = [
        PreviewFile(file.entry.filename, file.name.series_key["variant"], size)
        for group in groups
        for file, size in group
    ]
    text, total = (
        selection.describe([file.bytes for file in files]),
        sum(s.bytes_of(s.files) for s in shares),
    )
    if total and any(file.bytes is None for file in files):
        text += f", about {format_size(total)} in all"
    is_large = needs_a_yes(total, 0 if total else len(files))
    spare = (DOWNLOAD_BOUND if is_large else DOWNLOAD_BOUND - total) // len(shares)
    further = sum(_at_most(share, spare) for share in shares)
    warnings = [
        *(s.warning for s in shares),
        describe_skipped(sum((s.skipped for s in shares), Counter())),
    ]
    if further:
        others = count_of(sum(len(share.others) for share in shares), "older file")
        warnings.append(
            f"Of {others}, only the directories are read. Some may be downloaded too, if a jump or "
            "a release cannot be judged without them: "
            f"{format_size(total + further)} in all at most."
        )
    return Preview(
        text=text,
        files=files,
        errors=[found.error for _, found in listed if found.error],
        series=[_series_of(group[0][0], len(group)) for group in groups],
        warnings=[warning for warning in warnings if warning],
        is_large=is_large,
        most_bytes=total + further,
        allowances=[s.bytes_of(s.files) - s.bytes_of(s.uncharged) + spare for s in shares],
    )


def approve(sources: list[Source], found: Preview, yes: bool) -> None:
    """Allow unsaved sources what their preview showed. A large download needs a yes."""
    if found.is_large and not yes:
        problem = f"The first sync would download {found.text}."
        raise ValidationError({"yes": f"{problem} Take less, or track it with `yes` set to true."})
    for source, allowance in zip(sources, found.allowances, strict=True):
        source.allowance = allowance


def _share_of(source: Source, found: SourceFiles) -> _Share:
    now = timezone.now()
    lines = selection.lines_of(found.files, now)
    newest = [choice.file for choice in selection.choose(source, lines, {}, now)]
    current = selection.current_lines(source, lines) if source.outlined else []
    outlined = [
        [f for _, f in line] for line in current if line[0][1].name.format in ("whl", "zip")
    ]
    files = {file.entry.path: file for file in newest}
    older = {f.entry.path: f for line in outlined for f in line if f.entry.path not in files}
    sizes = _sizes_of(source, [*newest, *older.values()])
    step = next(rule for rule in default_rules() if rule.kind == "step")
    for pair in (pair for line in outlined for pair in pairwise(line)):
        new, old = (sizes.get(file.entry.path) for file in pair)
        if old and new and step.is_step(old, new):
            files |= {file.entry.path: file for file in pair}
    yanked = sum(file.entry.yanked for file in found.files)
    left = Counter(yanked=yanked, bounds=len(found.files) - yanked - len(newest) - len(older))
    return _Share(
        files=list(files.values()),
        sizes=sizes,
        others=[file for path, file in older.items() if path not in files],
        uncharged=[file for file in newest if file.entry.size is None],
        skipped=found.skipped + left,
        warning=selection.doubt_about_order(lines),
    )


def _at_most(share: _Share, spare: int) -> int:
    is_known = all(file.entry.path in share.sizes for file in share.others)
    return min(share.bytes_of(share.others), spare) if is_known else spare


def _sizes_of(source: Source, files: list[Listed]) -> dict[str, int]:
    """Where the listing gives none, the server is asked about the first files."""
    sizes = {file.entry.path: file.entry.size for file in files}
    if unsized := [file.entry for file in files if file.entry.size is None][:_MOST_ASKED]:
        with client_for(source) as client, ThreadPoolExecutor(AT_ONCE) as pool:
            answers = [pool.submit(size_at, client, entry.url) for entry in unsized]
            for entry, answer in zip(unsized, answers, strict=True):
                try:
                    sizes[entry.path] = answer.result()
                except FetchError as error:
                    if not error.status:  # the host is down, and each would wait for it again
                        pool.shutdown(cancel_futures=True)
                        break
    return {path: size for path, size in sizes.items() if size is not None}


def _numbered(source: Source, number: int) -> Source:
    """A copy with an id of its own, which no stored source has."""
    numbered = copy(source)
    numbered.pk = -number - 1
    return numbered


def _series_of(newest: Listed, files: int) -> PreviewSeries:
    series = Series(**newest.name.series_key)
    return PreviewSeries(series.label, series.channel, files, newest.name.version)
