"""An event in one line."""

from sizetrack.archs import Arch
from sizetrack.quantities import QUANTITY_NAMES
from sizetrack.sizes import format_change, format_size
from sizetrack.text import count_of, join_words


def size_name(size: str, binary: str) -> str:
    return binary or next((name for key, name in QUANTITY_NAMES.items() if key == size), "size")


def title(kind: str, subject: str, what: str, before: int, after: int, amount: int) -> str:
    """`what` names the size that the rule watches."""
    change = f"{format_size(abs(after - before))} ({format_change(before, after) or 'new'})"
    crept = f"{format_size(amount)} ({format_change(before, before + amount)})"
    archs = join_words(arch.with_gpus for arch in sorted(map(Arch.of, set(subject.split()))))
    now = format_size(after)
    return {
        "step": f"{what} grew by {change}",
        "drop": f"{what} fell by {change}",
        "ceiling": f"{what} passed {subject}, at {now}",
        "headroom": f"{what} came within {format_size(amount - after)} of {subject}",
        "forecast": f"{subject} is about {count_of(max(amount, 1), 'day')} away at the recent rate",
        "creep": f"{what} crept up by {crept}",
        "arch_lost": f"lost {archs}",
        "arch_gained": f"gained {archs}",
        "silence": f"no new nightly for {count_of(amount, 'day')} or more",
        "build_failed": "a build cannot be measured",
    }[kind]
