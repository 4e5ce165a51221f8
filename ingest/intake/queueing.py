"""Bring the tables up to date with one listing of a source. Call with the project locked."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import pairwise

from ingest.intake import selection
from ingest.intake.allowance import spend, usual_size
from ingest.intake.frontier import Frontier
from ingest.intake.listing import Listed, SourceFiles
from ingest.intake.outlines import add_outlines
from ingest.intake.overwrites import Overwritten
from ingest.intake.selection import Choice, Line
from ingest.models import Build, SeenFile, Source
from ingest.storage.placing import place, series_of
from sizetrack.model.grouping import chunks

_BATCH = 500


@dataclass(frozen=True)
class Queued:
    builds: list[Build]
    skipped: Counter[str]  # beside what the listing skipped
    held_bytes: int = 0


def queue_new(
    source: Source,
    found: SourceFiles,
    lines: list[Line],
    overwritten: Overwritten,
    frontier: Frontier,
    now: datetime,
) -> Queued:
    if found.is_unchanged:
        seen = {each.path: each for each in source.seen.filter(taken=True)}
        files = [file for file in found.files if file.entry.path in seen]
        again = _remember(source, files, seen, set(), overwritten)
        _follow_listing(source, files)
        return Queued(_create(source, again, [], now), Counter())
    seen = {each.path: each for each in source.seen.all()}
    was_taken = {path: each.taken for path, each in seen.items()}
    outlined = set(source.outlines.values_list("path", flat=True))
    is_later = frontier.test_for(source, found)
    chosen = selection.choose(source, lines, was_taken, now, outlined, is_later)
    new, held = _within_allowance(source, _not_elsewhere(source, chosen))
    taken = {choice.file.entry.path for choice in chosen} - held.keys()
    again = _remember(source, found.files, seen, taken, overwritten)
    _follow_listing(source, found.files)
    builds = _create(source, again, new, now)
    add_outlines(source, lines, now)
    tracked = taken.union(
        source.outlines.values_list("path", flat=True), filter(was_taken.get, was_taken)
    )
    _mark_gaps(source, lines, tracked)
    skipped = Counter(
        "yanked" if entry.yanked else "held" if entry.path in held else "bounds"
        for entry in (file.entry for file in found.files)
        if entry.path not in tracked
    )
    return Queued(builds, skipped, sum(held.values()))


def _within_allowance(source: Source, chosen: list[Choice]) -> tuple[list[Choice], dict[str, int]]:
    """Those that may be downloaded, and the sizes of the others by path."""
    allowed, held = [], dict[str, int]()
    usual = usual_size(source) if chosen else 0
    for choice in chosen:
        size = choice.file.entry.size or usual
        if choice.backfill and (held or not spend(source.pk, size)):
            held[choice.file.entry.path] = size
        else:
            allowed.append(choice)
    return allowed, held


def _mark_gaps(source: Source, lines: list[Line], tracked: set[str]) -> None:
    after_skipped = [
        newer.entry.path
        for line in lines
        for (_, newer), (_, older) in pairwise(line)
        if newer.entry.path in tracked and older.entry.path not in tracked
    ]
    source.builds.filter(after_skipped=True).exclude(path__in=after_skipped).update(
        after_skipped=False
    )
    source.builds.filter(path__in=after_skipped).update(after_skipped=True)


def _create(source: Source, again: list[Listed], new: list[Choice], now: datetime) -> list[Build]:
    series = cache(partial(series_of, source.project_id))

    def build_for(choice: Choice) -> Build:
        entry, name = choice.file.entry, choice.file.name
        build = Build(
            source=source,
            series=series(**name.series_key),
            path=entry.path,
            filename=entry.filename,
            url=entry.url,
            published_hashes=dict(entry.hashes),
            published_bytes=entry.size,
            uploaded_at=entry.uploaded,
            seen_at=now - timedelta(seconds=choice.behind),
            backfill=choice.backfill,
            due_at=now,
        )
        place(build, name)
        return build

    replacements = [build_for(Choice(file, backfill=False)) for file in again]
    for build in replacements:
        # The old bytes can no longer be had, so a build that never got them starts afresh.
        unmeasured = source.builds.filter(path=build.path, sha256="", lease="")
        build.pk = unmeasured.values_list("pk", flat=True).last()
        build.save()
    return replacements + Build.objects.bulk_create(map(build_for, new), batch_size=_BATCH)


def _remember(
    source: Source,
    files: list[Listed],
    seen: dict[str, SeenFile],
    taken: set[str],
    overwritten: Overwritten,
) -> list[Listed]:
    """Returns the overwritten files, except those that another poller has dealt with."""
    unseen, again = [], []
    for file in files:
        path, stamp = file.entry.path, file.entry.stamp
        if (known := seen.get(path)) is None:
            if not file.entry.yanked:
                unseen.append(SeenFile(source=source, path=path, stamp=stamp, taken=path in taken))
            continue
        remote = overwritten.get(path)
        state = (stamp, known.taken or path in taken, vars(remote) if remote else known.remote)
        if state != (known.stamp, known.taken, known.remote):
            known.stamp, known.taken, known.remote = state
            known.save()
            if path in overwritten:
                again.append(file)
    SeenFile.objects.bulk_create(unseen, batch_size=_BATCH)
    return again


def _not_elsewhere(source: Source, chosen: list[Choice]) -> list[Choice]:
    """A file that two sources list is one build."""
    if not chosen:
        return []
    others = source.project.sources.exclude(pk=source.pk).listed()
    siblings = others.filter(location=source.location)
    paths = SeenFile.objects.filter(source__in=siblings, taken=True).values_list("path", flat=True)
    stored = Build.objects.filter(source__in=others).values_list("filename", "sha256")
    elsewhere = {*paths, *map(" ".join, stored)}
    return [
        choice
        for choice in chosen
        if (entry := choice.file.entry).path not in elsewhere
        and f"{entry.filename} {entry.hashes.get('sha256')}" not in elsewhere
    ]


def _follow_listing(source: Source, files: list[Listed]) -> None:
    """Links move to other hosts, and files are yanked and restored."""
    entries = {file.entry.path: file.entry for file in files}
    yanked = [path for path, entry in entries.items() if entry.yanked]
    builds = source.builds.all()
    for paths in chunks(yanked, _BATCH):
        builds.filter(path__in=paths, yanked=False).update(yanked=True)
    for pk, path in builds.filter(yanked=True).values_list("pk", "path"):
        if path in entries and not entries[path].yanked:
            builds.filter(pk=pk).update(yanked=False)
    for pk, path, url in builds.values_list("pk", "path", "url"):
        if path in entries and entries[path].url != url:
            builds.filter(pk=pk).update(url=entries[path].url)
