"""Put like things together."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

T = TypeVar("T")


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> dict[Any, list[T]]:
    found = defaultdict(list)
    for item in items:
        found[key(item)].append(item)
    return dict(found)


def batches(items: Iterable[T], size_of: Callable[[T], int], full: int) -> Iterator[list[T]]:
    """In order. Each but the last has at least the size `full`."""
    batch, filled = [], 0
    for item in items:
        batch.append(item)
        filled += size_of(item)
        if filled >= full:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch


def chunks(items: Iterable[T], most: int) -> Iterator[list[T]]:
    rest = iter(items)
    while chunk := list(islice(rest, most)):
        yield chunk
