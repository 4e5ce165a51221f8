"""Pair files by a series of keys, from the surest to the loosest."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sizetrack.model.digests import MIN_COPY_BYTES
from sizetrack.model.grouping import grouped
from sizetrack.model.paths import stable_path, without_content_hash
from sizetrack.model.report import File

_MOST_COMBINATIONS = 400

F = TypeVar("F", bound=File)
T = TypeVar("T")


@dataclass(frozen=True)
class Key(Generic[F]):
    """Files with an equal, true value pair up, unless `allows` objects."""

    value: Callable[[F], Hashable]
    allows: Callable[[F, F], bool] = lambda old, new: True
    only_if_unique: bool = False


@dataclass(frozen=True)
class Copy(Generic[F]):
    file: F
    original: F  # in the same build

    @property
    def is_twin(self) -> bool:
        return self.file.digest != self.original.digest


@dataclass(frozen=True)
class Pairing(Generic[F]):
    pairs: list[tuple[F, F]]
    gone: list[F]
    new: list[F]


def path_end(file: File, parts: int) -> str:
    return "/".join(stable_path(file.path).split("/")[-parts:])


SURE_KEYS: list[Key[Any]] = [
    Key(lambda file: file.path),
    Key(lambda file: (file.digest, stable_path(file.path))),
    Key(lambda file: (file.digest, path_end(file, 1))),
    Key(lambda file: file.digest),
]
# Many unrelated files are called `utils.py`, so a name counts only if nothing else has it.
_OTHER_FILE_KEYS: list[Key[File]] = [
    *SURE_KEYS,
    Key(lambda file: stable_path(file.path)),
    Key(lambda file: without_content_hash(file.path)),
    Key(lambda file: path_end(file, 3), only_if_unique=True),
    Key(lambda file: path_end(file, 2), only_if_unique=True),
    Key(lambda file: path_end(file, 1), only_if_unique=True),
]


def size_distance(old: File, new: File) -> tuple[Any, ...]:
    return abs(old.bytes - new.bytes), sorted((old.path, new.path))


def pair_other_files(old: Sequence[File], new: Sequence[File]) -> Pairing[File]:
    return pair_by_keys(old, new, _OTHER_FILE_KEYS, size_distance)


def pair_by_keys(
    old: Sequence[F],
    new: Sequence[F],
    keys: Iterable[Key[F]],
    distance: Callable[[F, F], tuple[Any, ...]],
) -> Pairing[F]:
    """Keys collide (SciPy ships two libgfortran), and then the nearest pair up first."""
    pairs: list[tuple[F, F]] = []
    gone, added = list(old), list(new)
    for key in keys:
        if not (gone and added):
            break
        found: list[tuple[F, F]] = []
        rivals = grouped(added, key.value)
        for value, files in grouped(gone, key.value).items():
            others = rivals.get(value, [])
            if value and (len(files) * len(others) == 1 or not key.only_if_unique):
                found += _nearest(files, others, key, distance)
        pairs += found
        taken_old, taken_new = {a.path for a, _ in found}, {b.path for _, b in found}
        gone = [file for file in gone if file.path not in taken_old]
        added = [file for file in added if file.path not in taken_new]
    return Pairing(pairs, gone, added)


def one_to_one(candidates: Iterable[tuple[T, T]]) -> list[tuple[T, T]]:
    """Keep each pair of which neither side is in an earlier one."""
    pairs = []
    taken_old, taken_new = set(), set()
    for old, new in candidates:
        if id(old) not in taken_old and id(new) not in taken_new:
            pairs.append((old, new))
            taken_old.add(id(old))
            taken_new.add(id(new))
    return pairs


def _nearest(
    old: list[F], new: list[F], key: Key[F], distance: Callable[[F, F], tuple[Any, ...]]
) -> list[tuple[F, F]]:
    if 1 < len(old) * len(new) <= _MOST_COMBINATIONS:
        candidates = sorted(((a, b) for a in old for b in new), key=lambda pair: distance(*pair))
    else:
        old, new = (sorted(files, key=lambda file: file.path) for files in (old, new))
        candidates = list(zip(old, new, strict=False))
    return one_to_one(pair for pair in candidates if key.allows(*pair))


def find_copies(
    unpaired: list[F], paired: Iterable[F], content: Callable[[F], Hashable] = lambda f: f.digest
) -> tuple[list[F], list[Copy[F]]]:
    """Those unpaired files that are the first of their content, and those that repeat one."""
    originals = {content(file): file for file in sorted(paired, key=lambda file: file.path)}
    unique, copies = [], []
    for file in sorted(unpaired, key=lambda file: (-len(file.path), file.path)):
        original = originals.setdefault(content(file), file)
        if original is not file and file.bytes >= MIN_COPY_BYTES:
            copies.append(Copy(file, original))
        else:
            unique.append(file)
    return unique, copies
