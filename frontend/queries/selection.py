"""Which of a project's series a view shows: by default one line for each variant."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from frontend.colours import colours_of
from frontend.queries.spans import Span, spans_of
from ingest.models import Project, Series
from sizetrack.model.grouping import grouped
from sizetrack.text import natural_key

ALL = "all"

_FACETS: dict[str, Callable[[Series], str]] = {
    "package": lambda series: series.package,
    "channel": lambda series: series.channel,
    "platform": lambda series: (
        series.platform + ("" if series.format == "whl" else f" {series.format}")
    ),
    "python": lambda series: series.python,
}
_MAY_BE_ALL = ("platform", "python")
_PREFERRED = ("nightly", "linux-x86_64")


@dataclass(frozen=True)
class Facet:
    name: str
    value: str
    choices: list[str]
    default: str

    @property
    def is_a_choice(self) -> bool:
        return len(set(self.choices) - {ALL}) > 1


@dataclass(frozen=True)
class Selection:
    facets: list[Facet]
    available: list[Series]  # all that the facets leave
    series: list[Series]  # of the chosen variants
    spans: dict[int, Span]
    unknown: list[str]  # what was asked for, and no series has

    @cached_property
    def variants(self) -> list[str]:
        return [*dict.fromkeys(series.variant for series in self.available)]

    @cached_property
    def chosen_variants(self) -> list[str]:
        return [*dict.fromkeys(series.variant for series in self.series)]

    @cached_property
    def colours(self) -> dict[str, str]:
        return colours_of(self.variants)

    @cached_property
    def is_nightly(self) -> bool:
        return any(series.channel == Series.Channel.NIGHTLY for series in self.series[:1])

    @property
    def pinned(self) -> dict[str, list[str]]:
        """What an address must say to show the same once there are other series."""
        facets = {f.name: [] if f.value == f.default == ALL else [f.value] for f in self.facets}
        some = self.chosen_variants if self.chosen_variants != self.variants else []
        return facets | {"variant": some} if self.series else {}

    def for_python(self, python: str) -> "Selection":
        """From one of all Pythons."""
        facets = [replace(f, value=python) if f.name == "python" else f for f in self.facets]
        available, series = (
            [s for s in each if s.python == python] for each in (self.available, self.series)
        )
        return replace(self, facets=facets, available=available, series=series)

    def label(self, series: Series) -> str:
        """The variant, and whatever else tells this series from the others shown."""
        return " ".join([series.variant, *(read(series) for read in self._varying)])

    @cached_property
    def _varying(self) -> list[Callable[[Series], str]]:
        return [_FACETS[f.name] for f in self.facets if f.value == ALL and f.is_a_choice]


def select(
    project: Project,
    asked: Mapping[str, object],
    variants: Sequence[str] = (),
    only_measured: bool = False,
) -> Selection:
    """A value that no series has falls back to the default, since one facet narrows the next."""
    chosen = list(project.series.select_related("latest"))
    spans = spans_of(chosen, only_measured)
    chosen = [series for series in chosen if series.pk in spans]
    facets = []
    for name, read in _FACETS.items():
        choices = sorted({*map(read, chosen)}, key=natural_key)
        if name in _MAY_BE_ALL:
            choices.append(ALL)
        default = (
            _python(chosen, spans) if name == "python" else _usual(project, read, chosen, spans)
        )
        value = str(asked.get(name)) if asked.get(name) in choices else default
        facets.append(Facet(name, value, choices, default))
        chosen = [series for series in chosen if value in (ALL, read(series))]
    chosen.sort(key=lambda series: (natural_key(series.variant), natural_key(series.label)))
    wanted = [series for series in chosen if series.variant in variants]
    unknown = [
        f"{f.name} {asked[f.name]}" for f in facets if asked.get(f.name) not in (None, "", f.value)
    ]
    unknown += [f"variant {name}" for name in variants if all(s.variant != name for s in wanted)]
    return Selection(facets, chosen, wanted or chosen, spans, unknown)


def python_rank(tag: str) -> tuple[object, ...]:
    """The newest plain CPython is highest."""
    return tag.startswith("cp"), not tag.endswith("t"), natural_key(tag)


def facets_of(series: Series) -> dict[str, str]:
    return {name: read(series) for name, read in _FACETS.items()}


def _usual(
    project: Project, read: Callable[[Series], str], found: list[Series], spans: dict[int, Span]
) -> str:
    groups = grouped(found, read)

    def rank(value: str) -> tuple[object, ...]:
        month = max(spans[series.pk].last_day for series in groups[value]).replace(day=1)
        return value in (*_PREFERRED, project.name), month, len(groups[value]), natural_key(value)

    return max(groups, key=rank, default="")


def _python(found: list[Series], spans: dict[int, Span]) -> str:
    """The newest that has each variant's whole history. If none has, then all of them."""
    enough = {series.python for series in found}
    for alike in grouped(found, lambda series: series.variant).values():
        ends = min(spans[s.pk].first for s in alike), max(spans[s.pk].last for s in alike)
        enough &= {series.python for series in alike if spans[series.pk][:2] == ends}
    return max(enough, key=python_rank, default=ALL)
