"""Which of a project's series a view shows: by default one line for each variant."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from django.db.models import Max, Q

from frontend.colours import colours_of
from ingest.models import OutlinedFile, Project, Series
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

    @property
    def is_a_choice(self) -> bool:
        return len(set(self.choices) - {ALL}) > 1


@dataclass(frozen=True)
class Selection:
    facets: list[Facet]
    variants: list[str]  # all that the facets leave
    series: list[Series]

    @cached_property
    def colours(self) -> dict[str, str]:
        return colours_of(self.variants)

    def value(self, facet: str) -> str:
        return next(each.value for each in self.facets if each.name == facet)

    def label(self, series: Series) -> str:
        """The variant, and whatever else tells this series from the others shown."""
        varying = (_FACETS[f.name](series) for f in self.facets if f.value == ALL and f.is_a_choice)
        return " ".join([series.variant, *varying])


def select(
    project: Project,
    asked: Mapping[str, object],
    variants: Sequence[str] = (),
    outlines: bool = False,
) -> Selection:
    """A value that no series has falls back to the default, since one facet narrows the next."""
    days = _last_outline_days(project) if outlines else {}
    rows = project.series.filter(Q(latest__isnull=False) | Q(pk__in=days))
    chosen = list(rows.select_related("latest"))
    days |= {series.pk: series.latest.day for series in chosen if series.latest}
    facets = []
    for name, read in _FACETS.items():
        counts = Counter(map(read, chosen))
        choices = sorted(counts, key=natural_key)
        if name in _MAY_BE_ALL:
            choices.append(ALL)
        value = str(asked.get(name) or "")
        if value not in choices:
            newest = {read(s): days[s.pk] for s in sorted(chosen, key=lambda s: days[s.pk])}
            value = max(
                counts,
                key=lambda v: (
                    v in (*_PREFERRED, project.name),
                    newest[v].replace(day=1),
                    counts[v],
                    natural_key(v),
                ),
                default="",
            )
        facets.append(Facet(name, value, choices))
        chosen = [series for series in chosen if value in (ALL, read(series))]
    available = sorted({series.variant for series in chosen}, key=natural_key)
    wanted = set(variants) & set(available) or set(available)
    shown = [series for series in chosen if series.variant in wanted]
    return Selection(
        facets,
        available,
        sorted(shown, key=lambda s: (natural_key(s.variant), natural_key(s.label))),
    )


def _last_outline_days(project: Project) -> dict[int, date]:
    outlines = OutlinedFile.objects.charted().filter(series__project=project)
    return dict(outlines.values_list("series").annotate(Max("day")))
