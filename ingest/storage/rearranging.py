"""Move stored builds when names that came later show that they belong elsewhere.

Incidents go with their builds. Call with the project locked; the series' next review is quiet.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from ingest.models import Build, Hit, OutlinedFile, Project, Series, Source
from ingest.models.builds import FROM_THE_START, SERIES_KEY
from ingest.storage.naming import FileKey, arranged_names, name_at
from ingest.storage.placing import place, refresh_series, series_of
from sizetrack.naming.arranging import arrange
from sizetrack.naming.filenames import Name, parse_name
from sizetrack.naming.order import branch_of
from sizetrack.naming.published import Published
from sizetrack.naming.variants import UNLABELLED, without_flavour
from sizetrack.watch.rules import EVENT_KINDS

Key = tuple[str, ...]  # the values of SERIES_KEY

_PLACE = ("version", "position", "day", "flavour", "follows")
_RECENT_PUSHES = 50


def rearrange(project: Project) -> None:
    """Pushes are arranged by themselves: each may be a listed build before it was repaired."""
    for pushed in (False, True):
        sources = [s for s in project.sources.all() if (s.kind == Source.Kind.PUSH) == pushed]
        move_builds(project, arranged_names(sources, {}))


def rearrange_pushes(build: Build) -> None:
    """After one was added. All are read only if the last few show that there is a need."""
    source, series = build.source, build.series
    alike = source.project.series.filter(package=series.package, python=series.python)
    recent = source.builds.filter(series__in=alike, candidate=False).order_by("-id")
    rows = list(recent.values_list("path", "flavour", "follows")[:_RECENT_PUSHES])
    plain = [name for path, _, _ in rows if (name := name_at(source, path))]
    is_involved = any(flavour or follows for _, flavour, follows in rows)
    if is_involved or arrange([Published(name) for name in plain]) != plain:
        move_builds(source.project, arranged_names([source], {}))
        build.refresh_from_db()


def join_nearest_flavour(candidate: Build) -> None:
    """A candidate is judged against the line whose latest build is named most like it."""
    series, name = candidate.series, parse_name(candidate.filename)
    same = {field: getattr(series, field) for field in ("package", "python", "os", "cpu", "format")}
    lines = [
        (each, each.latest, other)
        for each in series.project.series.filter(**same).select_related("latest")
        if each.latest
        and without_flavour(each.variant, each.latest.flavour) == series.variant
        and (other := parse_name(each.latest.filename))
    ]
    if name is None or not any(latest.flavour for _, latest, _ in lines):
        return

    def distance(line: tuple[Series, Build, Name]) -> tuple[bool, int, bool, bool]:
        each, latest, other = line
        other_branch = branch_of(other.version) != branch_of(name.version)
        words = len(other.traits ^ name.traits)
        return each.channel != series.channel, words, other_branch, bool(latest.flavour)

    candidate.series, latest, _ = min(lines, key=distance)
    candidate.flavour = latest.flavour
    candidate.save(update_fields=["series", "flavour"])


def move_builds(project: Project, names: Mapping[FileKey, Name]) -> None:
    series = {each.pk: each for each in project.series.all()}
    builds = Build.objects.filter(source__in={source for source, _ in names}, candidate=False)
    fields = ("source", "series", "path", "uploaded_at", "seen_at", *_PLACE)
    moves: list[tuple[Build, Key]] = []
    for build in builds.only(*fields).iterator(2000):
        if (name := names.get((build.source_id, build.path))) is None:
            continue
        now = series[build.series_id]
        if name.variant == UNLABELLED:  # its own files may have given it one
            name = replace(name, variant=without_flavour(now.variant, build.flavour))
        before = [getattr(build, field) for field in _PLACE]
        place(build, name)
        key = tuple(name.series_key.values())
        if key != _key_of(now) or before != [getattr(build, field) for field in _PLACE]:
            moves.append((build, key))
    if moves:
        _move(project, moves, series)
    _move_outlines(project, names)


def _move_outlines(project: Project, names: Mapping[FileKey, Name]) -> None:
    outlines = OutlinedFile.objects.filter(source__in={source for source, _ in names})
    for outline in outlines.select_related("series"):
        if (name := names.get((outline.source_id, outline.path))) is None:
            continue
        before = (outline.line, outline.position)
        variant = without_flavour(outline.series.variant, outline.flavour)
        outline.line = name.line
        place(outline, name)
        if before != (outline.line, outline.position):
            name = replace(name, variant=variant) if name.variant == UNLABELLED else name
            outline.series = series_of(project.pk, **name.series_key)
            outline.save(update_fields=["series", "line", *_PLACE])


def _move(project: Project, moves: list[tuple[Build, Key]], series: dict[int, Series]) -> None:
    _rename_vacated(moves, series)

    @cache
    def series_for(key: Key) -> int:
        return series_of(project.pk, **dict(zip(SERIES_KEY, key, strict=True))).pk

    touched = {build.series_id for build, _ in moves}
    for build, key in moves:
        place_now = {field: getattr(build, field) for field in _PLACE}
        Build.objects.filter(pk=build.pk).update(
            series=series_for(key), overtaken_by="", **place_now
        )
        touched.add(series_for(key))
    for hit in Hit.objects.filter(series__in=touched, bad__isnull=False).select_related(
        "incident", "good", "bad", "recovered_by"
    ):
        _move_hit(hit)
    for pk in sorted(touched):
        refresh_series(pk, FROM_THE_START)
    Series.objects.filter(pk__in=touched).update(rearranged=True)


def _rename_vacated(moves: list[tuple[Build, Key]], series: dict[int, Series]) -> None:
    """A series that all its builds leave follows most of them, so that links to it still work."""
    leaving: dict[int, Counter[Key]] = defaultdict(Counter)
    for build, key in moves:
        leaving[build.series_id][key] += 1
    taken = {_key_of(each) for each in series.values()}
    wanted = {key for _, key in moves}
    for pk, keys in leaving.items():
        key, old = keys.most_common(1)[0][0], series[pk]
        is_vacated = keys.total() == old.builds.filter(candidate=False).count()
        if is_vacated and key not in taken and _key_of(old) not in wanted:
            Series.objects.filter(pk=pk).update(**dict(zip(SERIES_KEY, key, strict=True)))
            taken.add(key)


def _move_hit(hit: Hit) -> None:
    bad, good, end = hit.bad, hit.good, hit.recovered_by
    assert bad
    if end and (end.series_id != bad.series_id or end.mark < bad.mark):
        hit.recovered_by = None
    was_beside = good is not None and (good.series_id != bad.series_id or good.mark > bad.mark)
    if was_beside and not _is_from_elsewhere(hit):
        _find_predecessor(hit, bad)
    hit.series_id, hit.until = bad.series_id, bad.moment
    if hit.good or hit.since > hit.until:
        hit.since = min(hit.good.moment, hit.until) if hit.good else hit.until
    hit.save()


def _is_from_elsewhere(hit: Hit) -> bool:
    """Its series took the place of one for another Python or platform."""
    good, bad = (Series.objects.get(pk=b.series_id) for b in (hit.good, hit.bad) if b)
    return (good.python, good.platform) != (bad.python, bad.platform)


def _find_predecessor(hit: Hit, bad: Build) -> None:
    """A change that was only the step from one line to another never happened."""
    before, incident = bad.neighbour(), hit.incident
    kind = EVENT_KINDS[incident.kind]
    # An acceptance goes on covering what the build really changed.
    is_accepted = incident.accepted_at is not None and before is not None
    if not (kind.is_state or kind.is_gap or is_accepted or _still_changed(hit, before)):
        hit.withdrawn, hit.recovered_by = "rearranged", None
        return
    if hit.old_id == hit.good_id:
        hit.old = before
    hit.good = before


def _still_changed(hit: Hit, before: Build | None) -> bool:
    if before is None or hit.good is None:
        return False
    if hit.before == hit.after or hit.incident.kind.startswith("arch"):
        return before.own_archs == hit.good.own_archs
    quantity = hit.incident.gauge.quantity
    shift = abs(before.sizes.get(quantity, 0) - hit.good.sizes.get(quantity, 0))
    return shift * 4 <= abs(hit.after - hit.before)


def _key_of(series: Series) -> Key:
    return tuple(getattr(series, field) for field in SERIES_KEY)
