"""Outline a new source's past, and queue the builds that are worth measuring in full.

Call with the project locked.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import pairwise

from django.utils import timezone

from ingest.intake import selection
from ingest.intake.allowance import spend, usual_size
from ingest.intake.listing import Listed
from ingest.intake.selection import Line
from ingest.models import Build, OutlinedFile, Project, Rule, Source
from ingest.queues import afresh
from ingest.storage.placing import place, request_review, series_of
from sizetrack.model.quantities import MEASURES

_BATCH = 500
_SHARED = (
    *("source_id", "series_id", "path", "filename", "url", "published_hashes", "published_bytes"),
    *("uploaded_at", "seen_at", "version", "position", "day", "flavour", "follows"),
)


def add_outlines(source: Source, lines: list[Line], now: datetime) -> None:
    """Of its first listing. What comes later is news, and is measured."""
    if not source.outlined or source.listed_at:
        return
    known = OutlinedFile.objects.filter(source__project=source.project_id)
    taken = {key for row in known.values_list("path", "published_hashes") for key in _keys(*row)}
    # What was taken and has no build any more was deleted, and stays so.
    gone = source.seen.filter(taken=True).exclude(path__in=source.builds.values("path"))
    taken.update(gone.values_list("path", flat=True))
    rows = []
    for line in selection.current_lines(source, lines):
        name = line[0][1].name
        if name.format not in ("whl", "zip"):
            continue
        series = series_of(source.project_id, **name.series_key)
        for _, file in line:
            entry = file.entry
            if taken.isdisjoint(_keys(entry.path, dict(entry.hashes))):
                row = OutlinedFile(
                    source=source,
                    series=series,
                    line=name.line,
                    path=entry.path,
                    url=entry.url,
                    published_hashes=dict(entry.hashes),
                    published_bytes=entry.size,
                    uploaded_at=entry.uploaded,
                    seen_at=now,
                )
                place(row, file.name)
                rows.append(row)
    OutlinedFile.objects.bulk_create(rows, _BATCH)


def follow_listing(source: Source, files: list[Listed]) -> None:
    """Links move to other hosts, files are overwritten, and a yanked one is worth no download."""
    entries = {file.entry.path: file.entry for file in files}
    for outline in source.outlines.filter(build=None):
        entry, row = entries.get(outline.path), source.outlines.filter(pk=outline.pk)
        if entry and entry.yanked:
            row.delete()
        elif entry and entry.stamp != outline.entry.stamp:
            published = {"published_hashes": dict(entry.hashes), "published_bytes": entry.size}
            row.update(url=entry.url, uploaded_at=entry.uploaded, **published, **afresh())
        elif entry and entry.url != outline.url:
            row.update(url=entry.url)


def link_builds(project: Project) -> None:
    """To their outlines, whichever source has queued them."""
    bare = list(OutlinedFile.objects.filter(source__project=project, build=None))
    builds = Build.objects.filter(source__project=project).exclude(source__kind=Source.Kind.PUSH)
    rows = builds.values_list("pk", "path", "published_hashes") if bare else ()
    by_key = {key: pk for pk, path, hashes in rows for key in _keys(path, hashes)}
    for outline in bare:
        keys = _keys(outline.path, outline.published_hashes)
        outline.build_id = next((by_key[key] for key in keys if key in by_key), None)
    OutlinedFile.objects.bulk_update([each for each in bare if each.build_id], ["build"], _BATCH)


def queue_jumps(project: Project) -> list[Build]:
    """Both sides of each step that a rule would find."""
    outlines = OutlinedFile.objects.filter(source__project=project)
    if not outlines.filter(build=None).exists():
        return []
    rules = list(project.rules.filter(kind="step", enabled=True, size__in=(*MEASURES, "both")))
    lines = defaultdict(list)
    wanted = outlines.filter(source__outlined=True, source__enabled=True)
    for outline in wanted.select_related("series", "source").order_by("position", "id"):
        lines[outline.line].append(outline)
    sides = [side for line in lines.values() for side in _sides(line, rules)]
    bare = {side.pk: side for side in sides if side.build_id is None}
    queued, held = queue_allowed(bare.values())
    for source, size in held.items():
        Source.objects.filter(pk=source.pk, held_bytes__lt=size).update(held_bytes=size)
    return queued


def queue_allowed(outlines: Iterable[OutlinedFile]) -> tuple[list[Build], Counter[Source]]:
    """The newest first. Returns their builds, and by source the bytes that are held back."""
    queued, held, usual = [], Counter[Source](), cache(usual_size)
    for outline in sorted(outlines, key=lambda each: each.position, reverse=True):
        size = outline.download_bytes or outline.published_bytes or usual(outline.source)
        if outline.source in held or not spend(outline.source_id, size):
            held[outline.source] += size
        else:
            queued.append(queue(outline))
    return queued, held


def outline_before(build: Build) -> OutlinedFile | None:
    """If that, and no measured build, is its nearest earlier neighbour that can be had."""
    earlier = {"series": build.series_id, "position__lt": build.position}
    outlines = OutlinedFile.objects.filter(**earlier).order_by("position")
    outline = outlines.exclude(build__state=Build.State.FAILED, build__due_at=None).last()
    if outline is None:
        return None
    between = Build.objects.history().filter(**earlier, position__gte=outline.position)
    return None if between.exists() else outline


def queue(outline: OutlinedFile) -> Build:
    """It is history, so what the rules find in it sends nothing."""
    if outline.build is None:
        shared = {name: getattr(outline, name) for name in _SHARED}
        outline.build = Build.objects.create(**shared, backfill=True, due_at=timezone.now())
        outline.save(update_fields=["build"])
        outline.source.seen.filter(path=outline.path).update(taken=True)
        request_review(outline.series_id, outline.position)
    return outline.build


def _sides(line: Sequence[OutlinedFile], rules: Iterable[Rule]) -> Iterator[OutlinedFile]:
    """With the unreadable ones between them, and back past any patch that came out later."""
    read = [index for index, outline in enumerate(line) if outline.download_bytes is not None]
    for first, last in pairwise(read):
        if any(_is_step(rule, line[first], line[last]) for rule in rules):
            new = line[last].uploaded_at
            while first and new and (line[first].uploaded_at or new) > new:
                first -= 1
            yield from line[first : last + 1]


def _is_step(rule: Rule, old: OutlinedFile, new: OutlinedFile) -> bool:
    step = rule.settings
    return rule.covers(new.series) and any(
        step.is_step(*(getattr(side, f"{gauge.quantity}_bytes") for side in (old, new)))
        for gauge in step.gauges
    )


def _keys(path: str, hashes: dict[str, str]) -> list[str]:
    """A file that two sources list has one of these in common."""
    sha256 = hashes.get("sha256")
    return [path, f"{path.rpartition('/')[2]} {sha256}"] if sha256 else [path]
