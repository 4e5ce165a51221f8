"""Pair binaries one to one: by their names, and then by proof that one was renamed."""

import re
from collections.abc import Sequence
from typing import Any

from sizetrack.explain.pairing.files import (
    SURE_KEYS,
    Key,
    Pairing,
    one_to_one,
    pair_by_keys,
    path_end,
    size_distance,
)
from sizetrack.model.code_index import CodeIndex, stripped_likeness
from sizetrack.model.paths import stable_path
from sizetrack.model.report import Binary
from sizetrack.model.siblings import SAME_CODE, Family, variant_of

_PLATFORM_PARTS = re.compile(r"(?<![^/])lib(?=[^/]+$)|\.(so|pyd|dylib|dll|exe)$")
_VERSION = re.compile(r"[-_]v?[0-9]+(\.[0-9]+)+")
_UNRELATED = 0.05
_FEW_COMBINATIONS = 100


def pair_by_name(old: Sequence[Binary], new: Sequence[Binary], code: CodeIndex) -> Pairing[Binary]:
    kept = {stable_path(path) for path in {b.path for b in old} & {b.path for b in new}}

    def not_siblings(a: Binary, b: Binary) -> bool:
        """Where the cp36 build stays, a cp38 build does not stand in for the cp35 one."""
        return stable_path(a.path) not in kept or variant_of(a.path) == variant_of(b.path)

    def not_unrelated(a: Binary, b: Binary) -> bool:
        likeness = code.likeness(a, b) if a.format == b.format else None
        return not_siblings(a, b) and (likeness is None or likeness > _UNRELATED)

    def on_other_platforms(a: Binary, b: Binary) -> bool:
        return a.format != b.format

    def one_has_a_suffix(a: Binary, b: Binary) -> bool:
        """Projects mark the libraries that they bundle: `libzstd-rasterio` is `libzstd`."""
        shorter, longer = sorted((portable_name(a), portable_name(b)), key=len)
        bundled = bool(a.facts.bundled and b.facts.bundled)
        return bundled and longer.startswith(f"{shorter}-") and not_unrelated(a, b)

    keys: list[Key[Binary]] = [
        *SURE_KEYS,
        Key(lambda b: stable_path(b.path), not_siblings),
        Key(lambda b: _PLATFORM_PARTS.sub("", stable_path(b.path)), on_other_platforms),
        Key(lambda b: path_end(b, 1), not_unrelated),
        Key(portable_name, on_other_platforms),
        Key(lambda b: _VERSION.sub("", stable_path(b.path)), not_unrelated, only_if_unique=True),
        Key(lambda b: re.sub("[-_]", "", stable_path(b.path)), not_unrelated, only_if_unique=True),
        Key(lambda b: portable_name(b).partition("-")[0], one_has_a_suffix, only_if_unique=True),
    ]
    return pair_by_keys(old, new, keys, distance)


def portable_name(binary: Binary) -> str:
    """Without what versions and platforms add: `libfoo.so.1` and `foo.dll` are `foo`."""
    return _PLATFORM_PARTS.sub("", path_end(binary, 1))


def find_renames(
    gone: list[Binary],
    added: list[Binary],
    families: tuple[dict[str, Family], dict[str, Family]],
    code: CodeIndex,
) -> list[tuple[Binary, Binary]]:
    """Each must hold most of the other's code."""
    candidates: dict[tuple[str, str], tuple[Binary, Binary]] = {}
    for a, others in zip(gone, code.candidates(gone, added), strict=True):
        candidates |= {(a.path, b.path): (a, b) for b in others}
    for b, others in zip(added, code.candidates(added, gone), strict=True):
        candidates |= {(a.path, b.path): (a, b) for a in others}
    if len(gone) * len(added) <= _FEW_COMBINATIONS:  # they may have no symbols to be found by
        candidates |= {(a.path, b.path): (a, b) for a in gone for b in added}
    proven = []
    for a, b in candidates.values():
        ours, theirs = families[0].get(a.path), families[1].get(b.path)
        if ours and theirs and ours.label_of(a) != theirs.label_of(b):
            continue  # one sibling left and another came
        likeness = code.likeness(a, b)
        if likeness is None:
            likeness = stripped_likeness(a, b)
        elif likeness < SAME_CODE and _numbers(a) == _numbers(b):
            likeness = min(code.family_likeness(a, b), SAME_CODE)
        if likeness >= SAME_CODE:
            proven.append((-round(likeness, 1), distance(a, b), a, b))
    return one_to_one((a, b) for *_, a, b in sorted(proven, key=lambda row: row[:2]))


def distance(old: Binary, new: Binary) -> tuple[Any, ...]:
    """Of several with one name, the counterpart is the one that was built alike."""
    differences = [
        variant_of(old.path) != variant_of(new.path),
        _toolkit_majors(old) != _toolkit_majors(new),
        set(old.facts.needed) != set(new.facts.needed),
        old.gpu_archs != new.gpu_archs,
    ]
    folders_apart = set(old.path.split("/")[:-1]) ^ set(new.path.split("/")[:-1])
    return sum(differences), len(folders_apart), *size_distance(old, new)


def _toolkit_majors(binary: Binary) -> set[str]:
    return {version.partition(".")[0] for version in binary.facts.cuda_versions}


def _numbers(binary: Binary) -> list[str]:
    """The digits of `hdim128` or `sm_90` say which templates a binary holds."""
    return re.findall(r"[0-9]+", portable_name(binary))
