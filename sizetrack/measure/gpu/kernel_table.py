"""Add up each kernel over all the images that hold it, and count its spare copies."""

from itertools import compress, islice

import numpy as np
from msgspec import Struct

from sizetrack.measure.curve import Ints
from sizetrack.measure.gpu.images import Image
from sizetrack.model.report import RELOCATABLE_SECTION, Kernel


class OpenedImage(Struct, frozen=True):
    """An image with all that is known about it."""

    image: Image
    container: int  # its index in the binary
    component: str
    unit: str
    download: int
    kernels: Ints
    sizes: Ints
    debug: int
    is_empty: bool
    section: str
    loose: bool
    unread: bool  # it is damaged, or past a limit

    @property
    def relocatable(self) -> bool:
        return RELOCATABLE_SECTION in self.section


def tabulate(
    opened: list[OpenedImage], names: list[str], families: list[str]
) -> tuple[list[Kernel], dict[int, list[int]]]:
    """The kernels, and by container the indexes of those that it holds.

    They are sorted by component and name, which is also the order that compresses best.
    """
    opened = [each for each in opened if len(each.kernels)]
    if not opened:
        return [], {}
    archs = sorted({each.image.arch for each in opened})
    components = sorted({each.component for each in opened})
    ordered, ordered_families, renumber = _in_order(names, families)

    # One row for each copy of each kernel.
    image = np.repeat(np.arange(len(opened)), [len(each.kernels) for each in opened])
    code = np.concatenate([each.sizes for each in opened])
    arch = np.array([archs.index(each.image.arch) for each in opened])[image]
    component = np.array([components.index(each.component) for each in opened])[image]
    name = renumber[np.concatenate([each.kernels for each in opened])]
    share = code / np.maximum(np.bincount(image, code), 1)[image]
    stored = share * np.array([each.image.size for each in opened])[image]
    download = share * np.array([each.download for each in opened])[image]
    keys, kernel = np.unique(component * len(ordered) + name, return_inverse=True)
    cells, cell = np.unique(kernel * len(archs) + arch, return_inverse=True)

    # A copy is spare if another on the same arch has the same name and the same size:
    # two static kernels can share a name without sharing their code.
    # Relocatable code repeats what was linked from it, and the program picks among loose images.
    linked = [not (each.relocatable or each.loose) for each in opened]
    counted = np.array(linked if any(linked) else [not each.loose for each in opened])[image]
    order = np.lexsort((code, cell))
    order = order[counted[order]]
    spare = np.zeros(len(code), bool)
    spare[order[1:]] = (np.diff(cell[order]) == 0) & (np.diff(code[order]) == 0)
    copies = np.zeros(len(keys), np.int64)
    np.maximum.at(copies, cells // len(archs), np.bincount(cell, spare).astype(np.int64) + 1)

    sums = np.bincount(cell, code).astype(np.int64).tolist()
    by_cell = zip(_picked(archs, cells % len(archs)), sums, strict=True)
    by_arch = [dict(islice(by_cell, count)) for count in np.bincount(cells // len(archs)).tolist()]
    totals, *wasted = [
        np.bincount(kernel, weights).astype(np.int64).tolist()
        for weights in (stored, stored * spare, download * spare)
    ]
    owner, place = np.divmod(keys, len(ordered))
    labels = _picked(ordered, place), _picked(ordered_families, place), _picked(components, owner)
    kernels = list(map(Kernel, *labels, totals, by_arch, copies.tolist(), *wasted))
    container = np.array([each.container for each in opened])[image]
    pairs = np.sort(container * len(keys) + kernel)  # `np.unique` would hash, ten times slower
    holders, held = np.divmod(pairs[_starts(pairs)], len(keys))
    starts = _starts(holders)
    lists = (each.tolist() for each in np.split(held, starts[1:]))
    return kernels, dict(zip(holders[starts].tolist(), lists, strict=True))


def _in_order(names: list[str], families: list[str]) -> tuple[list[str], list[str], Ints]:
    """The distinct names, their families, and for each number its name's place among them."""
    numbers = sorted(range(len(names)), key=names.__getitem__)
    ordered = np.array([names[number] for number in numbers], object)
    is_new = np.append(True, ordered[1:] != ordered[:-1])
    places = np.zeros(len(names), np.int64)
    places[numbers] = np.cumsum(is_new) - 1
    return ordered[is_new].tolist(), [families[n] for n in compress(numbers, is_new)], places


def _picked(texts: list[str], indexes: Ints) -> list[str]:
    picked: list[str] = np.array(texts, object)[indexes].tolist()
    return picked


def _starts(ordered: Ints) -> Ints:
    """Where each value first stands."""
    return np.flatnonzero(np.diff(ordered, prepend=-1))
