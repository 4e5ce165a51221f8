"""Both sides of a change: parts that exceed their whole never stand alone."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from sizetrack.explain.words import forms
from sizetrack.explain.words.finding import Finding
from sizetrack.explain.words.summary import exceeds

_MOST_AGAINST = 2
_LARGE = 0.25  # of the largest part that is named


class Part(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def delta(self) -> int: ...


def with_bytes(parts: Iterable[Part]) -> list[Finding]:
    return [forms.WITH_BYTES(what=part.name, delta=part.delta, remark=None) for part in parts]


def both_sides(told: object, named: Sequence[Part], every: Iterable[Part], whole: int) -> object:
    """`told`, which words the `named` parts, with the large ones that went the other way."""
    floor = max(abs(part.delta) for part in named) * _LARGE
    opposed = [p for p in every if p.delta * whole < 0 and abs(p.delta) >= floor and p not in named]
    against = sorted(opposed, key=lambda part: (-abs(part.delta), part.name))[:_MOST_AGAINST]
    others, total = with_bytes(against), sum(part.delta for part in (*named, *against))
    if exceeds(total, whole):
        others.append(forms.WITH_BYTES(what=forms.THE_REST(), delta=whole - total, remark=None))
    return forms.OFFSET_BY(parts=told, others=others) if others else told
