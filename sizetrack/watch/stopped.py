"""Name the series that stopped in as few words as tell them from those that go on."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from sizetrack.text import join_words, natural_key

_FACETS = ("package", "variant", "python", "platform")

Facets = Mapping[str, str]


def name_stopped(stopped: Sequence[Facets], going: Sequence[Facets]) -> str:
    """`cu118`, `cp39`, or `cu126 windows-x86_64`."""
    if not going:
        variants = sorted({series["variant"] for series in stopped}, key=natural_key)
        return f"every nightly ({join_words(variants, most=12)})"
    names, unnamed = [], list(stopped)
    for count in range(1, len(_FACETS) + 1):
        for facets in combinations(_FACETS, count):
            alive = {_name(series, facets) for series in going}
            found = {_name(series, facets) for series in unnamed} - alive
            unnamed = [series for series in unnamed if _name(series, facets) not in found]
            names += sorted(found, key=natural_key)
    names += [_name(series, (*_FACETS, "format")) for series in unnamed]
    return join_words(names, most=12)


def _name(series: Facets, facets: Sequence[str]) -> str:
    return " ".join(series[facet] for facet in facets)
