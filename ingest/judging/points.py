"""A stored series as the plain values that detection reads."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from ingest.models import Breakdown, Build, Rule, Series
from ingest.models.builds import BuildQuerySet
from ingest.storage.breakdowns import FILES, SMALL
from sizetrack.quantities import Quantity
from sizetrack.sources.order import moment_of
from sizetrack.watch import model as watch

_QUANTITIES: tuple[Quantity, ...] = ("download", "installed", "binary", "span")


@dataclass(frozen=True)
class History:
    points: list[watch.Point]
    moments: dict[int, str]


def rules_for(series: Series, rules: Iterable[Rule]) -> list[watch.Rule]:
    return [rule.to_watch() for rule in rules if rule.covers(series.variant)]


def load_history(builds: BuildQuerySet, rules: list[watch.Rule]) -> History:
    binaries = binary_sizes(builds) if any(rule.binary for rule in rules) else {}
    split = cache(lambda archs: frozenset(archs.split()))
    columns = ("id", "position", "day", "own_archs", "analyser", "archs")
    rows = builds.values_list(*columns, *(f"{quantity}_bytes" for quantity in _QUANTITIES))
    history = History([], {})
    for pk, position, day, own, analyser, archs, *sizes in rows:
        by_quantity = dict(zip(_QUANTITIES, sizes, strict=True))
        history.points.append(
            watch.Point(
                pk, day, by_quantity, split(own), analyser, split(archs), binaries.get(pk, {})
            )
        )
        history.moments[pk] = moment_of(position)
    return history


def binary_sizes(builds: Iterable[Build]) -> dict[int, dict[str, int]]:
    rows = Breakdown.objects.filter(build__in=builds, dimension=Breakdown.Dimension.BINARY)
    return {
        build: {
            path: installed for path, (installed, _) in sizes.items() if path not in (FILES, SMALL)
        }
        for build, sizes in rows.values_list("build", "sizes")
    }


def point_of(build: Build, binaries: dict[str, int]) -> watch.Point:
    own, archs = frozenset(build.own_archs.split()), frozenset(build.archs.split())
    return watch.Point(build.pk, build.day, build.sizes, own, build.analyser, archs, binaries)
