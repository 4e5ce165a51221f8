"""The room that builds have under their project's ceilings."""

from collections.abc import Iterable

from ingest.judging.history import points_of, rules_for
from ingest.models import Build, Rule
from sizetrack.model.limits import LIMITS, Headroom, headroom
from sizetrack.watch.gate.ruling import rooms_of


def headroom_of(builds: Iterable[Build]) -> dict[int, list[Headroom]]:
    """By build, tightest first, in two queries. The builds come with their series."""
    builds = list(builds)
    projects = {build.series.project_id for build in builds}
    ceilings = list(Rule.objects.filter(project__in=projects, kind="ceiling", enabled=True))
    points = points_of(builds, [rule.settings.gauge for rule in ceilings])
    return {
        build.pk: [room for _, room in rooms_of(point, rules_for(build.series, ceilings))]
        for build, point in zip(builds, points, strict=True)
    }


def with_index_limit(build: Build, rooms: list[Headroom]) -> list[Headroom]:
    """For a wheel with no ceiling on its download, add the next of PyPI's limits as a guide."""
    if build.series.format != "whl" or any(room.applies_to == "download" for room in rooms):
        return rooms
    size = build.sizes["download"]
    limits = [LIMITS[name] for name in ("pypi", "pypi-max") if LIMITS[name].bytes >= size]
    rooms = rooms + [headroom(limit, size) for limit in limits[:1]]
    return sorted(rooms, key=lambda room: -room.used_share)
