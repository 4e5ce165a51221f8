"""The room that builds have under their project's ceilings."""

from collections.abc import Iterable

from ingest.judging.points import binary_sizes, point_of, rules_for
from ingest.models import Build, Rule
from sizetrack.limits import LIMITS, Headroom, headroom


def headroom_of(builds: Iterable[Build]) -> dict[int, list[Headroom]]:
    """By build, tightest first, in two queries. The builds come with their series."""
    builds = list(builds)
    projects = {build.series.project_id for build in builds}
    ceilings = list(Rule.objects.filter(project__in=projects, kind=Rule.Kind.CEILING, enabled=True))
    binaries = binary_sizes(builds) if any(rule.binary for rule in ceilings) else {}
    found = {}
    for build in builds:
        rules = rules_for(
            build.series, (r for r in ceilings if r.project_id == build.series.project_id)
        )
        point = point_of(build, binaries.get(build.pk, {}))
        rooms = [
            headroom(r.limit, used)
            for r in rules
            if r.limit and (used := r.value(point)) is not None
        ]
        found[build.pk] = _tightest_first(rooms)
    return found


def with_index_limit(build: Build, rooms: list[Headroom]) -> list[Headroom]:
    """For a wheel with no ceiling on its download, add the next of PyPI's limits as a guide."""
    if build.series.format != "whl" or any(room.applies_to == "download" for room in rooms):
        return rooms
    size = build.sizes["download"]
    limits = [LIMITS[name] for name in ("pypi", "pypi-max") if LIMITS[name].bytes >= size]
    return _tightest_first(rooms + [headroom(limit, size) for limit in limits[:1]])


def _tightest_first(rooms: list[Headroom]) -> list[Headroom]:
    return sorted(rooms, key=lambda room: -room.used_share)
