"""The few sentences that a release manager forwards, of two reports, outlines or footprints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from sizetrack.explain.words import forms
from sizetrack.explain.words.finding import Finding, Form, sentences
from sizetrack.model.comparison import Cause, Side
from sizetrack.model.quantities import Measure
from sizetrack.sizes import format_change

_MOST_ALONG, _MOST_AGAINST = 4, 2
# Of the largest topic's bytes: less is not told, and only more gets its details.
_WORTH_TELLING, _WORTH_DETAIL = 0.08, 0.3
_NEGLIGIBLE_SHARE, _ROUNDING = 0.0005, 0.01
_MULTIPLES = [(0.45, 0.55, "halved"), (1.9, 2.15, "doubled"), (2.85, 3.2, "tripled")]


class Topic(Protocol):
    """One cause, or several that share a sentence."""

    @property
    def delta(self) -> int: ...

    @property
    def weight(self) -> int:
        """The bytes that it is ranked by."""

    def findings(self, in_detail: bool) -> list[Finding]:
        """The first says what happened."""


T = TypeVar("T", bound=Topic)


@dataclass(frozen=True)
class PlainTopic:
    delta: int
    weight: int
    finding: Finding

    def findings(self, in_detail: bool) -> list[Finding]:
        return [self.finding]


def summarise(
    subject: Finding | str,
    sides: tuple[Side, Side],
    size: Measure,
    topics: Sequence[T],
    *,
    before: Sequence[Finding] = (),
    opening: Form | None = forms.IN_SIZE,
    after: Callable[[list[T], list[T]], list[Finding]] = lambda told, detailed: [],
) -> str:
    """The headline, the topics that moved with the whole, and then those that moved against it."""
    along, against = _worth_telling(topics, sides[1].bytes(size) - sides[0].bytes(size))
    told = along + against
    largest = max((topic.weight for topic in told), default=0)
    detailed = [topic for topic in told if topic.weight >= largest * _WORTH_DETAIL]
    lines = [_headline(subject, *sides, size), *before]
    for topic in told:
        first, *more = topic.findings(topic in detailed)
        if topic is told[0]:
            first = opening(size=size, finding=first) if opening else first
        elif against and topic is against[0]:
            first = forms.AGAINST_THAT(finding=first)
        lines += [first, *more]
    last, total = after(told, detailed), sides[1].bytes(size) - sides[0].bytes(size)
    if not against and exceeds(so_far := sum(topic.delta for topic in told), total):
        lines.append(forms.ALL_ELSE(delta=total - so_far))
    return sentences([*lines, *last])


def exceeds(parts: int, whole: int) -> bool:
    """By more than a reader would take for rounding."""
    return parts * whole > 0 and abs(parts) > abs(whole) * (1 + _ROUNDING)


def change_of(old: Side, new: Side, size: Measure) -> str:
    """Such as "grew" or "halved". It only "changed" if its two sizes went opposite ways."""
    before, after = old.bytes(size), new.bytes(size)
    if before and after and abs(after - before) < before * _NEGLIGIBLE_SHARE:
        return "barely changed"
    if (new.installed_bytes - old.installed_bytes) * (new.download_bytes - old.download_bytes) < 0:
        return "changed"
    if not before or not after:
        return "is new" if after else "is gone"
    return multiple_of(before, after) or ("grew" if after > before else "shrank")


def multiple_of(old: int, new: int) -> str:
    return next((word for low, high, word in _MULTIPLES if low * old <= new <= high * old), "")


def _headline(subject: Finding | str, old: Side, new: Side, size: Measure) -> Finding:
    other: Measure = "download" if size == "installed" else "installed"
    first, second = (_amount(old.bytes(each), new.bytes(each), each) for each in (size, other))
    verb = change_of(old, new, size)
    return forms.HEADLINE(subject=subject, verb=verb, first=first, second=second)


def _amount(before: int, after: int, size: Measure) -> Finding:
    facts = {"delta": after - before, "is_installed": size == "installed"}
    if before and after != before:
        return forms.AMOUNT_AND_SHARE(**facts, percent=format_change(before, after))
    return forms.AMOUNT(**facts)


def _worth_telling(topics: Sequence[T], total: int) -> tuple[list[T], list[T]]:
    ranked = sorted((topic for topic in topics if topic.weight), key=lambda topic: -topic.weight)
    if not ranked:
        return [], []
    is_rising, floor = (total or ranked[0].delta) > 0, ranked[0].weight * _WORTH_TELLING
    along = [topic for topic in ranked if (topic.delta > 0) == is_rising]
    against = [t for t in ranked if (t.delta > 0) != is_rising and t.weight >= floor]
    along = along[:1] + [topic for topic in along[1:_MOST_ALONG] if topic.weight >= floor]
    return along, against[:_MOST_AGAINST]


@dataclass(frozen=True)
class Told:
    """A cause, with what a summary of more than these two builds needs of it."""

    cause: Cause
    name: str  # of its subject
    lead: Finding
