"""Add up each kernel over all the images that hold it, and count its spare copies."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from sizetrack.measure.curve import Ints
from sizetrack.measure.gpu.images import Image
from sizetrack.measure.report import Kernel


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
    relocatable: bool
    loose: bool
    unread: bool  # it is damaged, or past a limit


def tabulate(
    opened: list[OpenedImage], names: dict[int, str], families: dict[int, str]
) -> tuple[list[Kernel], dict[int, list[int]]]:
    """The kernels, and by container the indexes of those that it holds.

    They are sorted by component and name, which is also the order that compresses best.
    """
    opened = [each for each in opened if len(each.kernels)]
    if not opened:
        return [], {}
    archs = sorted({each.image.arch for each in opened})
    components = sorted({each.component for each in opened})
    ordered = sorted(set(names.values()))
    family_of = {name: families[number] for number, name in names.items()}
    position = {name: index for index, name in enumerate(ordered)}
    renumber = np.zeros(max(names) + 1, np.int64)
    renumber[list(names)] = [position[name] for name in names.values()]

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

    cell_archs = np.array(archs, object)[cells % len(archs)].tolist()
    sums = np.bincount(cell, code).astype(np.int64).tolist()
    by_arch = [
        dict(zip(cell_archs[run], sums[run], strict=True)) for run in _runs(cells // len(archs))
    ]
    columns = [
        np.bincount(kernel, weights).astype(np.int64).tolist()
        for weights in (stored, stored * spare, download * spare)
    ]
    kernels = []
    for key, sizes, count, total, wasted, wasted_download in zip(
        keys.tolist(), by_arch, copies.tolist(), *columns, strict=True
    ):
        text = ordered[key % len(ordered)]
        owner = components[key // len(ordered)]
        kernels.append(
            Kernel(text, family_of[text], owner, total, sizes, count, wasted, wasted_download)
        )
    container = np.array([each.container for each in opened])[image]
    pairs = np.sort(container * len(keys) + kernel)  # `np.unique` would hash, ten times slower
    holders, held = np.divmod(pairs[_starts(pairs)], len(keys))
    return kernels, {int(holders[run.start]): held[run].tolist() for run in _runs(holders)}


def _starts(ordered: Ints) -> Ints:
    """Where each value first stands."""
    return np.flatnonzero(np.diff(ordered, prepend=-1))


def _runs(ordered: Ints) -> Iterator[slice]:
    starts = _starts(ordered).tolist()
    return map(slice, starts, [*starts[1:], len(ordered)])
