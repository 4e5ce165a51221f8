"""Which changes in a history are large enough to explain, where no project has rules."""

from sizetrack.model.history import Reading
from sizetrack.model.quantities import Measure

_LARGE: tuple[Measure, float, int] = ("download", 0.1, 10**4)
# A change is a jump if it has both the share and the bytes of any row.
_THRESHOLDS: list[tuple[Measure, float, int]] = [
    ("download", 0.01, 10**6),
    _LARGE,
    ("installed", 0.1, 10**6),
]


def size_that_jumps(old: Reading, new: Reading) -> Measure | None:
    for size, share, least in _THRESHOLDS:
        before, after = (getattr(each, f"{size}_bytes") for each in (old, new))
        if abs(after - before) >= max(before * share, least):
            return size
    return None


def is_large(before: int, after: int) -> bool:
    """For a build of that size, though it may be too few bytes for a rule."""
    _, share, least = _LARGE
    return abs(after - before) >= max(before * share, least)
