"""A folder of wheels, and the wheel in another such folder that is most like a given one."""

import re
from pathlib import Path

from sizetrack.errors import UnreadableError
from sizetrack.naming.filenames import Name, parse_name
from sizetrack.naming.order import version_key
from sizetrack.naming.pythons import python_distance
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
    if not any(wheel.parent == folder for wheel in wheels):
        files = {path for path in folder.rglob("*") if path.is_file()} - {*wheels}
        others = [path for path in files if not _BESIDE_WHEELS.search(path.name)]
        if others and _bytes_of(others) >= _bytes_of(wheels):
            return None  # a tree of files, which is measured as one build
        if not wheels:
            raise UnreadableError(f"{name} holds no wheel.")
    return [*map(str, wheels)]


def its_like(path: Path, wheels: list[str]) -> list[str]:
    """Of the same package, variant and platform: the latest up to its own, for the nearest Python.

    There are several if their names are the same, and their folders' names do not tell.
    """
    own, ranks = parse_name(path.name), {}
    is_among = path.resolve() in {Path(wheel).resolve() for wheel in wheels}
    for wheel in map(Path, wheels):
        other = parse_name(wheel.name)
        if own and other and _may_precede(other, own, is_among):
            python = [-part for part in python_distance(own.python, other.python)]
            ranks[str(wheel)] = (
                *(own.local.words == other.local.words, version_key(other.version), python),
                *(len(own.traits & other.traits), other.number),
                *(wheel.parent.name == path.parent.name, wheel.name),
            )
    best = max(ranks.values(), default=None)
    return [wheel for wheel, rank in ranks.items() if rank == best]


def _may_precede(other: Name, own: Name, is_among: bool) -> bool:
    """In a wheel's own folder, those of its version were built with it."""
    theirs, ours = version_key(other.version), version_key(own.version)
    is_earlier = (theirs, other.number) < (ours, own.number) if is_among else theirs <= ours
    return is_earlier and _line(other) == _line(own)


def _wheels(folder: Path) -> list[Path]:
    wheels = (p for p in folder.rglob("*") if p.suffix.lower() == ".whl" and not p.is_dir())
    return sorted(wheels, key=lambda path: natural_key(str(path)))


def _bytes_of(files: list[Path]) -> int:
    return sum(path.lstat().st_size for path in files)


def _line(name: Name) -> tuple[object, ...]:
    return name.package, name.variant, name.os, name.cpu
