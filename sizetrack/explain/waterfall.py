"""A comparison's waterfall, laid out as bars."""

from dataclasses import dataclass

from sizetrack.explain.comparison import Comparison, waterfall


@dataclass(frozen=True)
class Bar:
    """`left` and `width` are in percent of the lane."""

    label: str
    style: str  # up, down or total; a total is also "cut" if the axis does not start at zero
    bytes: int
    left: float
    width: float

    @property
    def is_total(self) -> bool:
        return self.style.startswith("total")


def bars(comparison: Comparison) -> list[Bar]:
    """The old size, each cause, and the new size."""
    if not (steps := waterfall(comparison)):
        return []
    old, new = steps[0].start, comparison.new.bytes(comparison.size)
    levels = [new, *(step.start for step in steps)]
    # The axis is cut, as a margin before the lowest level shows: most jumps are a few percent.
    low = max(min(levels) - max(max(levels) - min(levels), 1) * 0.15, 0)

    def percent(amount: float) -> float:
        return round(amount / max(max(levels) - low, 1) * 100, 2)

    def total(label: str, size: int) -> Bar:
        return Bar(label, "total cut" if low else "total", size, 0, percent(size - low))

    causes = [
        Bar(
            step.label,
            "up" if step.delta > 0 else "down",
            step.delta,
            percent(min(step.start, step.start + step.delta) - low),
            percent(abs(step.delta)),
        )
        for step in steps
    ]
    return [total("Old", old), *causes, total("New", new)]
