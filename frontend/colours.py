"""A name keeps its colour from chart to chart, unless another name beside it has that one."""

import colorsys
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import count

from sizetrack.model.report import Report, sum_archs, sum_components

# Readable on the light and the dark background; neighbours differ for colour-blind readers too.
_PALETTE = [
    *("#3b82d6", "#e8842c", "#1fa187", "#c75aa6", "#b39b1d", "#7d6fe0"),
    *("#d9534f", "#2fb1cf", "#7aa83a", "#a8714a", "#e07f9c", "#5c7fa3"),
]
_GREYS = ["#8a93a0", "#a9b0ba", "#6f7885", "#9aa39a"]
# Names that appear together are listed together, and so get different colours.
_SEQUENCES = [
    "[own] cuDNN cuBLAS cuFFT cuSPARSE NCCL cuSOLVER MAGMA cuRAND MKL oneDNN cuTENSOR",
    "30 35 37 50 52 60 61 70 75 80 86 89 90 100 103 110 120 121",
    "cu102 cu110 cu111 cu112 cu113 cu115 cu116 cu117 cu118 cu121 cu124 cpu cu126 cu128 cu129 cu130 "
    "cu131 cu132 cu11x cu12x cu13x",
]
_KNOWN = {name: index for sequence in _SEQUENCES for index, name in enumerate(sequence.split())}


def colour_of(name: str) -> str:
    arch = re.fullmatch(r"(sm|compute|lto)_([0-9]+)([af]?)", name)
    index = _KNOWN.get(arch[2] if arch else name)
    if index is None:
        choices = _GREYS if name.startswith("[") else _PALETTE
        return choices[zlib.crc32(name.encode()) % len(choices)]
    colour = _PALETTE[index % len(_PALETTE)]
    return _mixed(colour, 255) if arch and (arch[1] != "sm" or arch[3]) else colour


def colours_of(names: Iterable[str]) -> dict[str, str]:
    """No two are the same. Of two names that want one colour, the first gets it."""
    wishes = {name: colour_of(name) for name in names}
    owners = {colour: name for name, colour in reversed(wishes.items())}
    spare = (colour for colour in _all_colours() if colour not in owners)
    return {name: wish if owners[wish] == name else next(spare) for name, wish in wishes.items()}


def colours_in(report: Report) -> dict[str, str]:
    """For its archs, and for its components."""
    cells = [cell for binary in report.binaries for cell in binary.cells]
    return colours_of(sum_archs(cells)) | colours_of(sum_components(cells))


def _all_colours() -> Iterator[str]:
    yield from _PALETTE
    yield from (_mixed(colour, 30) for colour in _PALETTE)
    for step in count():  # golden steps never come back to a hue
        parts = colorsys.hls_to_rgb(step * 0.618034 % 1, 0.72, 0.75)
        yield "#" + "".join(f"{round(part * 255):02x}" for part in parts)


def _mixed(colour: str, grey: int) -> str:
    parts = (int(colour[at : at + 2], 16) for at in (1, 3, 5))
    return "#" + "".join(f"{(part * 3 + grey * 2) // 5:02x}" for part in parts)
