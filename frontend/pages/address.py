"""The address holds the whole view. A page says what its address is, and the browser takes that."""

from collections.abc import Mapping, Sequence
from urllib.parse import urlencode

from django.http import HttpRequest

from sizetrack.model.quantities import MEASURES

_OF_ONE_TAB = ("version", "chose", "as", "page", "csv")

Parameters = Mapping[str, Sequence[object]]


def pinned(request: HttpRequest, values: Parameters) -> Parameters:
    """With what the page chose by itself, so that new builds do not change what a link shows."""
    given = {name: [*filter(None, each)] for name, each in request.GET.lists()}
    return {name: each for name, each in {**given, **values}.items() if each}


def query_of(parameters: Parameters) -> str:
    return f"?{urlencode(parameters, doseq=True)}"


def links_of(parameters: Parameters) -> dict[str, str]:
    """For a project's page: its own query, and those of its tabs."""
    shared = {name: each for name, each in parameters.items() if name not in _OF_ONE_TAB}
    size = [each for each in shared.get("size", ()) if each in MEASURES]
    return {
        "address": query_of(parameters),
        "growth_query": query_of(shared),
        "variants_query": query_of({**shared, "size": size}),
    }
