"""A folder of wheels, and the wheel in another such folder that is most like a given one."""

import re
from pathlib import Path

from sizetrack.errors import UnreadableError
from sizetrack.naming.filenames import Name, parse_name
from sizetrack.naming.order import version_key
from sizetrack.text import natural_key

_USUAL_FOLDERS = ("wheelhouse", "dist")
_BESIDE_WHEELS = re.compile(r"^\.|\.(tar\.gz|zip|txt|json|log|asc|sha256|attestation)$", re.I)


def usual_wheelhouse() -> str:
    for folder in _USUAL_FOLDERS:
        if Path(folder).is_dir() and _wheels(Path(folder)):
            return folder
    raise UnreadableError("Name what to check: neither wheelhouse/ nor dist/ holds a wheel.")


def wheels_in(name: str) -> list[str] | None:
    """None unless it is a wheelhouse. Its folders, as CI's artifacts have, are looked in."""
    folder = Path(name)
    if not folder.is_dir():
        return None
    wheels = _wheels(folder)
    others = (p for p in folder.rglob("*") if p.is_file() and p not in wheels)
    if not any(wheel.parent == folder for wheel in wheels):
        if any(not _BESIDE_WHEELS.search(path.name) for path in others):
            return None  # a tree of files, which is measured as one build
        if not wheels:
            raise UnreadableError(f"{name} holds no wheel.")
    return [*map(str, wheels)]


def its_like(filename: str, wheels: list[str]) -> str:
    """Of the same package, variant and platform: the latest, for the nearest Python."""
    own, fitting = parse_name(filename), []
    for wheel in wheels:
        other = parse_name(Path(wheel).name)
        if own and other and _line(own) == _line(other):
            nearness = -_distance(own, other), len(own.traits & other.traits)
            fitting.append((version_key(other.version), *nearness, other.number, wheel))
    return max(fitting)[-1] if fitting else ""


def _wheels(folder: Path) -> list[Path]:
    found = (path for pattern in ("*", "*/*") for path in folder.glob(pattern))
    wheels = (path for path in found if path.suffix.lower() == ".whl" and not path.is_dir())
    return sorted(wheels, key=lambda path: natural_key(str(path)))


def _line(name: Name) -> tuple[object, ...]:
    return name.package, name.variant, name.os, name.cpu


def _distance(own: Name, other: Name) -> int:
    """Another Python of the same kind is nearer than PyPy, or one without the GIL."""
    kinds = {re.sub("[0-9]", "", name.python) for name in (own, other)}
    ours, theirs = (int("".join(re.findall(r"3([0-9]+)", n.python)[:1]) or 0) for n in (own, other))
    return abs(ours - theirs) + 100 * (len(kinds) - 1)
