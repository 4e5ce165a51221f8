"""Follow files to their new paths when an index moves, so that none is taken twice."""

from collections import defaultdict

from ingest.intake.listing import Listed, SourceFiles
from ingest.models import Source
from ingest.storage.naming import name_at
from sizetrack.text import common_start

_MOST_NAMESAKES = 100


def follow_moves(source: Source, found: SourceFiles) -> None:
    if found.failed or found.is_unchanged:  # what is missing may only be out of sight
        return
    stamps = dict(source.seen.values_list("path", "stamp"))
    gone = defaultdict(list)
    for path in sorted(stamps.keys() - {file.entry.path for file in found.files}):
        gone[path.rpartition("/")[2]].append(path)
    pairs = [
        (file, old)
        for file in found.files
        if file.entry.path not in stamps
        for old in gone.get(file.entry.filename, [])[-_MOST_NAMESAKES:]
        if _is_the_same(source, file, old, stamps[old])
    ]
    pairs.sort(key=lambda pair: _likeness(pair[0], pair[1], stamps), reverse=True)
    done: set[str] = set()
    with source.project.locked():
        builds = defaultdict(list)
        for pk, path in source.builds.values_list("pk", "path") if pairs else ():
            builds[path].append(pk)
        for file, old in pairs:
            if done.isdisjoint((new := file.entry.path, old)):
                done |= {new, old}
                if source.seen.filter(path=old).update(path=new):
                    moved = {"path": new, "url": file.entry.url}
                    source.builds.filter(pk__in=builds[old]).update(**moved)
                    source.outlines.filter(path=old).update(**moved)


def _is_the_same(source: Source, file: Listed, old: str, stamp: str) -> bool:
    if file.entry.hashes and file.entry.stamp == stamp:
        return True
    before = name_at(source, old)
    if before is None or (before.built, before.variant) != (file.name.built, file.name.variant):
        return False
    # Each night's folder may hold the same name. Only an edited address says that it has moved.
    return source.listed_at is None or not file.name.may_be_overwritten


def _likeness(file: Listed, old: str, stamps: dict[str, str]) -> tuple[bool, int]:
    ends = [path.split("/")[::-1] for path in (file.entry.path, old)]
    return file.entry.stamp == stamps[old], len(common_start(ends))
