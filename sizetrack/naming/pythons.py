"""Which Python stands in for another."""

import re


def python_distance(own: str, other: str) -> tuple[bool, bool, int, int]:
    """Of tags or versions. PyPy is furthest, then one without the GIL. The older wins a tie."""
    is_other_maker = own.startswith("cp") != other.startswith("cp")
    is_other_kind = re.sub("[0-9]", "", own) != re.sub("[0-9]", "", other)
    return is_other_maker, is_other_kind, abs(_minor(own) - _minor(other)), _minor(other)


def _minor(python: str) -> int:
    match = re.search(r"[0-9]\.?([0-9]+)", python)
    return int(match[1]) if match else 0
