"""Bring the tables up to date with one listing of a source. Call with the project locked."""

from datetime import datetime, timedelta
from functools import cache

from ingest.intake import selection
from ingest.intake.listing import Listed, SourceFiles
from ingest.intake.overwrites import Overwritten
from ingest.intake.selection import Choice, Line
from ingest.models import Build, SeenFile, Series, Source
from ingest.storage.placing import place

_BATCH = 500


def queue_new(
    source: Source, found: SourceFiles, lines: list[Line], overwritten: Overwritten, now: datetime
) -> list[Build]:
    if found.is_unchanged:
        seen = {each.path: each for each in source.seen.filter(taken=True)}
        files, chosen = [file for file in found.files if file.entry.path in seen], []
    else:
        seen = {each.path: each for each in source.seen.all()}
        files = found.files
        was_taken = {path: each.taken for path, each in seen.items()}
        outlined = set(source.outlines.values_list("path", flat=True))
        chosen = selection.choose(source, lines, was_taken, now, outlined)
    taken = {choice.file.entry.path for choice in chosen}
    again = _remember(source, files, seen, taken, overwritten)
    _follow_listing(source, files)
    elsewhere = _taken_by_siblings(source) if chosen else set()

    @cache
    def series(**key: str) -> Series:
        return Series.objects.get_or_create(None, project_id=source.project_id, **key)[0]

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
    new = [
        build_for(choice)
        for choice in chosen
        if (entry := choice.file.entry).path not in elsewhere
        and f"{entry.filename} {entry.hashes.get('sha256')}" not in elsewhere
    ]
    return replacements + Build.objects.bulk_create(new, batch_size=_BATCH)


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


def _taken_by_siblings(source: Source) -> set[str]:
    """Paths, and names with hashes. A file that two sources list is one build."""
    others = source.project.sources.exclude(pk=source.pk).exclude(kind=Source.Kind.PUSH)
    siblings = others.filter(location=source.location)
    paths = SeenFile.objects.filter(source__in=siblings, taken=True).values_list("path", flat=True)
    stored = Build.objects.filter(source__in=others).values_list("filename", "sha256")
    return {*paths, *map(" ".join, stored)}


def _follow_listing(source: Source, files: list[Listed]) -> None:
    """Links move to other hosts, and files are yanked and restored."""
    entries = {file.entry.path: file.entry for file in files}
    yanked = [path for path, entry in entries.items() if entry.yanked]
    builds = source.builds.all()
    for at in range(0, len(yanked), _BATCH):
        builds.filter(path__in=yanked[at : at + _BATCH], yanked=False).update(yanked=True)
    for pk, path in builds.filter(yanked=True).values_list("pk", "path"):
        if path in entries and not entries[path].yanked:
            builds.filter(pk=pk).update(yanked=False)
    for pk, path, url in builds.filter(state__in=["queued", "failed"]).values_list(
        "pk", "path", "url"
    ):
        if path in entries and entries[path].url != url:
            builds.filter(pk=pk).update(url=entries[path].url)
