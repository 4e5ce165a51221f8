"""Where a change lies in a build: enough to tell two causes apart, without comparing in full."""

import re
from collections import Counter

from sizetrack.model.paths import stable_path
from sizetrack.model.report import Report

# By way of splitting the build, the change of each part in installed bytes.
Shape = dict[str, Counter[str]]

_SHARED = 0.5
# What variants, Pythons and platforms add to the name of the same file.
_INCIDENTAL = re.compile(r"^lib|[0-9]+|\.(so|pyd|dylib|dll|exe)$")


def parts_of(report: Report) -> Shape:
    """The shape of the change from nothing to this build."""
    places: Counter[str] = Counter()
    holdings: Counter[str] = Counter()
    for binary in report.binaries:
        places[_plain_name(binary.path)] += binary.bytes
        for cell in binary.cells:
            holdings[f"{cell.role} {cell.component}"] += cell.bytes
    files = places.copy()
    for folder, size in report.folders.items():
        places[folder] += size.bytes
        holdings["files"] += size.bytes
    if report.files is None:
        return {"place": places, "content": holdings}
    for file in report.files:
        files[_plain_name(file.path)] += file.bytes
    return {"place": places, "content": holdings, "file": files}


def shape_between(old: Shape, new: Shape) -> Shape:
    shape = {way: parts.copy() for way, parts in new.items() if way in old}
    for way, parts in shape.items():
        parts.subtract(old[way])
    return shape


def are_alike(first: Shape, second: Shape, reverse: bool = False) -> bool:
    """Whether, in every way, half of each change lies where the other does, or undoes it."""
    for way in first.keys() & second.keys():
        ours = _shares(first[way])
        theirs = _shares(second[way], reverse)
        if ours and theirs and sum(min(ours[k], theirs.get(k, 0)) for k in ours) < _SHARED:
            return False
    return True


def _shares(parts: Counter[str], reverse: bool = False) -> dict[tuple[str, bool], float]:
    whole = sum(map(abs, parts.values()))
    return {(name, (d > 0) != reverse): abs(d) / whole for name, d in parts.items() if d}


def _plain_name(path: str) -> str:
    return _INCIDENTAL.sub("", stable_path(path).rpartition("/")[2])
