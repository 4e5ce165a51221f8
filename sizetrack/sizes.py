"""Sizes as people read and type them. Units shown are decimal, as in pip."""

import re
from dataclasses import dataclass
from decimal import Decimal

from sizetrack.errors import SizetrackError

MAX_BYTES = 2**63 - 1

_LEAST_BARE_BYTES = 10_000
_PREFIXES = "kmgt"
_SIZE = re.compile(r"(?P<number>[0-9.,_]+)\s*(?P<unit>[a-z%]*)")
_NUMBER = re.compile(r"([0-9]+(_[0-9]+)*|[1-9][0-9]{0,2}(,[0-9]{3}){2,})(\.[0-9]*)?|\.[0-9]+")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(,[0-9]{3})+")
_UNITS = {"": 1, "b": 1, "byte": 1, "bytes": 1}
for _power, _prefix in enumerate(_PREFIXES, start=1):
    _UNITS |= {_prefix: 1000**_power, f"{_prefix}b": 1000**_power}
    _UNITS |= {f"{_prefix}i": 1024**_power, f"{_prefix}ib": 1024**_power}


@dataclass(frozen=True)
class Growth:
    """An allowed increase: bytes, or a percentage of the old size."""

    bytes: int | None = None
    percent: float | None = None

    def allowance(self, old: int) -> int:
        if self.percent is not None:
            return int(old * Decimal(str(self.percent)) / 100)
        return self.bytes or 0

    def __str__(self) -> str:
        return format_size(self.bytes or 0) if self.percent is None else f"{self.percent:g}%"


def format_size(count: float) -> str:
    """`1234567` reads `1.23 MB`: three significant digits."""
    value = abs(count)
    sign = "-" if count < 0 else ""
    if value < 999.5:
        return f"{sign}{value:.0f} B"
    for unit in ("kB", "MB", "GB", "TB"):
        value /= 1000
        if value < 999.5 or unit == "TB":
            break
    digits = 2 if value < 9.995 else 1 if value < 99.95 else 0
    return f"{sign}{value:.{digits}f} {unit}"


def format_exact(count: int) -> str:
    """As it would be typed: the shortest text that `parse_size` reads as this count."""
    spellings = [f"{count}B"]
    for power, prefix in enumerate("kMGT", start=1):
        for scale, unit in ((1000**power, f"{prefix}B"), (1024**power, f"{prefix.upper()}iB")):
            if count >= scale and count * 100 % scale == 0:
                spellings.insert(0, f"{Decimal(count) / scale:f}{unit}")
    return min(spellings, key=len)


def format_delta(count: float) -> str:
    return f"+{format_size(count)}" if count > 0 else format_size(count)


def format_change(old: int, new: int) -> str:
    """The change as a signed percentage; empty when there is no base to compare with."""
    if not old:
        return ""
    percent = (new - old) / old * 100
    return f"{percent:+.1f}%" if abs(percent) < 10 else f"{percent:+.0f}%"


def format_step(old: int, new: int) -> str:
    """`+40.0 MB (+5.1%)`."""
    return format_delta(new - old) + (f" ({format_change(old, new)})" if old else "")


def format_move(old: int, new: int) -> str:
    """`780 MB → 820 MB: +40.0 MB (+5.1%)`."""
    return f"{format_size(old)} → {format_size(new)}: {format_step(old, new)}"


def parse_size(text: str) -> int:
    """Read `850MB`, `850 mb`, `100M` (decimal) or `1.5GiB` (binary) as bytes."""
    number, unit = _split(text)
    if unit == "%":
        raise SizetrackError(f"{text!r} is a percentage, but a size such as 850MB is needed here.")
    if unit not in _UNITS:
        raise SizetrackError(
            f"{text!r} has an unknown unit; use B, kB, MB, GB, TB or KiB, MiB, GiB, TiB."
        )
    if _UNITS[unit] == 1 and number != int(number):
        raise SizetrackError(f"{text!r} is not a whole number of bytes; add a unit such as MB.")
    count = int(number * _UNITS[unit])
    if count > MAX_BYTES:
        raise SizetrackError(f"{text!r} is too large to be a size.")
    return count


def require_unit(text: str) -> str:
    """For what people type: refuse a bare number too small to have been meant as bytes."""
    match = _SIZE.fullmatch(text.strip().removeprefix("+"))
    if match and not match["unit"] and 0 < parse_size(text) < _LEAST_BARE_BYTES:
        number = parse_size(text)
        raise SizetrackError(
            f"{number} has no unit, and would be bytes. Write {number}MB, or {number}B."
        )
    return text


def parse_growth(text: str) -> Growth:
    """Read `2%` or `50MB`. A bare number could mean either, so only 0 is accepted."""
    number, unit = _split(text)
    if unit == "%":
        return Growth(percent=float(number))
    if not unit and number:
        raise SizetrackError(f"{text!r} is ambiguous: write {number}% or a size like {number}MB.")
    return Growth(bytes=parse_size(text))


def _split(text: str) -> tuple[Decimal, str]:
    typed = text.strip().lower().removeprefix("+")
    if typed.startswith("-"):
        raise SizetrackError(f"{text!r} is negative; a size cannot be.")
    match = _SIZE.fullmatch(typed) if len(typed) < 100 else None
    if match:
        number, unit = match["number"], match["unit"]
        whole_bytes = _UNITS.get(unit) == 1 and _GROUPED.fullmatch(number)
        if whole_bytes or _NUMBER.fullmatch(number):
            return Decimal(number.replace(",", "")), unit
        if "," in number:
            raise SizetrackError(
                f"The comma in {text!r} is ambiguous: use a point for decimals, as in 1.5GB, "
                "and no thousands separator."
            )
    raise SizetrackError(f"{text!r} is not a size; write one like 850MB or 1.5GiB.")
