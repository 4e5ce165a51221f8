"""Find each file's counterpart in the other build. Swapping the builds gives the same pairs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from sizetrack.measure.paths import stable_name, stable_path
from sizetrack.measure.report import File

# Empty `__init__.py` files and short licences are equal by chance, not copies worth telling.
MIN_COPY_BYTES = 4096

F = TypeVar("F", bound=File)


@dataclass(frozen=True)
class Leftovers(Generic[F]):
    unique: list[F]
    copies: list[tuple[F, F]]  # a copy, and the file in the same build that it repeats


@dataclass(frozen=True)
class Pairing(Generic[F]):
    pairs: list[tuple[F, F]]
    gone: Leftovers[F]
    new: Leftovers[F]


def pair_files(old: Sequence[F], new: Sequence[F]) -> Pairing[F]:
    keys: list[Callable[[F], str]] = [
        lambda file: file.path,
        lambda file: f"{file.digest} {stable_path(file.path)}",
        lambda file: file.digest,
        lambda file: stable_path(file.path),
        lambda file: stable_name(file.path.rpartition("/")[2]),
    ]
    pairs: list[tuple[F, F]] = []
    gone, added = list(old), list(new)
    for key in keys:
        if not (gone and added):
            break
        rivals = _by_key(added, key)
        for name, files in _by_key(gone, key).items():
            pairs += _closest(files, rivals.get(name, []))
        taken_old, taken_new = ({pair[side].path for pair in pairs} for side in (0, 1))
        gone = [file for file in gone if file.path not in taken_old]
        added = [file for file in added if file.path not in taken_new]
    return Pairing(
        pairs,
        _find_copies(gone, (pair[0] for pair in pairs)),
        _find_copies(added, (pair[1] for pair in pairs)),
    )


def _by_key(files: list[F], key: Callable[[F], str]) -> dict[str, list[F]]:
    found = defaultdict(list)
    for file in files:
        found[key(file)].append(file)
    return found


def _closest(old: list[F], new: list[F]) -> list[tuple[F, F]]:
    """Keys collide (SciPy ships two libgfortran), so the nearest in size pair up first."""
    if len(old) * len(new) <= 1:
        return list(zip(old, new, strict=False))
    if len(old) * len(new) > 400:
        old, new = (sorted(files, key=lambda f: (-f.bytes, f.path)) for files in (old, new))
        return list(zip(old, new, strict=False))
    candidates = sorted(
        ((a, b) for a in old for b in new),
        key=lambda pair: (abs(pair[0].bytes - pair[1].bytes), sorted(file.path for file in pair)),
    )
    pairs: list[tuple[F, F]] = []
    for a, b in candidates:
        if all(a is not c and b is not d for c, d in pairs):
            pairs.append((a, b))
    return pairs


def _find_copies(unpaired: list[F], paired: Iterable[F]) -> Leftovers[F]:
    originals = {file.digest: file for file in paired}
    leftovers: Leftovers[F] = Leftovers([], [])
    for file in sorted(unpaired, key=lambda file: (-len(file.path), file.path)):
        original = originals.setdefault(file.digest, file)
        if original is not file and file.bytes >= MIN_COPY_BYTES:
            leftovers.copies.append((file, original))
        else:
            leftovers.unique.append(file)
    return leftovers
