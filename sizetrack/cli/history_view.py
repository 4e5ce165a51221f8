"""A history as small charts with their jumps, or as CSV."""

from itertools import chain, repeat

from sizetrack.cli.terminal import Terminal
from sizetrack.history.document import History, Leap, Reading
from sizetrack.history.walking import largest
from sizetrack.sizes import format_size
from sizetrack.text import count_of, to_csv

_BLOCKS = " ▁▂▃▄▅▆▇█"
_HEIGHT, _AXIS = 6, 10
_WIDEST = 72
_MOST_JUMPS = 5
_MARKS = "abcdefghijklmnopqrstuvwxyz"  # digits of neighbours would read as one number


def show_history(history: History, everything: bool) -> None:
    out = Terminal()
    out.say(history.followed, "dim")
    for label, (builds, jumps) in history.by_series().items():
        kept = largest(jumps)[: None if everything else _MOST_JUMPS]
        told = [jump for jump in jumps if jump in kept]
        first, last = (format_size(builds[at].download_bytes) for at in (0, -1))
        out.say()
        out.say(f"{label}: {count_of(len(builds), 'build')}, {first} → {last} to download", "bold")
        for line in _chart(builds, told, min(out.width - _AXIS - 1, _WIDEST)):
            out.say(line)
        for jump, mark in zip(told, chain(_MARKS, repeat("-")), strict=False):
            out.say(f"{mark}) {jump.title}: {jump.summary}")
        if rest := len(jumps) - len(told):
            out.say(f"--all adds {count_of(rest, 'smaller jump')}.", "dim")
    if history.quota:
        out.say()
        out.say(history.quota.text)


def history_to_csv(history: History) -> str:
    summaries = {jump.new: jump.summary for jump in history.jumps}
    fields = Reading.__struct_fields__
    rows = ([*(getattr(b, name) for name in fields), summaries.get(b, "")] for b in history.builds)
    return to_csv([*fields, "jump"], rows)


def _chart(builds: list[Reading], jumps: list[Leap], room: int) -> list[str]:
    """From zero. Where builds share a column, it has the largest."""
    each = max(min(room // len(builds), 3), 1)
    count = min(len(builds), room)
    columns, marks = [0] * count, [" "] * count
    numbers = dict(zip((jump.new for jump in jumps), _MARKS, strict=False))
    for index, build in enumerate(builds):
        at = index * count // len(builds)
        columns[at] = max(columns[at], build.download_bytes)
        marks[at] = numbers.get(build, marks[at])
    top = max(columns)
    eighths = [max(round(size / top * _HEIGHT * 8), 1) for size in columns]
    lines = []
    for row in reversed(range(_HEIGHT)):
        label = format_size(top) if row == _HEIGHT - 1 else "" if row else "0"
        bars = "".join(_BLOCKS[min(max(height - row * 8, 0), 8)] * each for height in eighths)
        lines.append(f"{label:>{_AXIS - 2}} │{bars}")
    lines += [" " * _AXIS + "".join(mark.ljust(each) for mark in marks)] * bool(jumps)
    first, last = builds[0].version, builds[-1].version if len(builds) > 1 else ""
    lines.append(f"{'':{_AXIS}}{first} {last:>{max(count * each - len(first) - 1, 1)}}")
    return [line.rstrip() for line in lines]
