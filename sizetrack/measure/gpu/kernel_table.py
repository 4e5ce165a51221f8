"""Add up each kernel over all the images that hold it, and count its spare copies."""

from dataclasses import dataclass

import numpy as np

from sizetrack.measure.curve import Ints
from sizetrack.measure.gpu.images import Image
from sizetrack.measure.report import Kernel


@dataclass(frozen=True)
class Listing:
    """An image with all that is known about it."""

    image: Image
    component: str
    unit: str
    download: int
    kernels: Ints
    sizes: Ints


def tabulate(
    listings: list[Listing], names: dict[int, str], families: dict[int, str]
) -> list[Kernel]:
    """Kernels sorted by component and name, which is also the order that compresses best."""
    listings = [each for each in listings if len(each.kernels)]
    if not listings:
        return []
    archs = sorted({each.image.arch for each in listings})
    components = sorted({each.component for each in listings})
    ordered = sorted(set(names.values()))
    family_of = {name: families[number] for number, name in names.items()}
    position = {name: index for index, name in enumerate(ordered)}
    renumber = np.zeros(max(names) + 1, np.int64)
    renumber[list(names)] = [position[name] for name in names.values()]

    # One row for each copy of each kernel.
    image = np.repeat(np.arange(len(listings)), [len(each.kernels) for each in listings])
    code = np.concatenate([each.sizes for each in listings])
    arch = np.array([archs.index(each.image.arch) for each in listings])[image]
    component = np.array([components.index(each.component) for each in listings])[image]
    name = renumber[np.concatenate([each.kernels for each in listings])]
    share = code / np.maximum(np.bincount(image, code), 1)[image]
    stored = share * np.array([each.image.size for each in listings])[image]
    download = share * np.array([each.download for each in listings])[image]
    keys, kernel = np.unique(component * len(ordered) + name, return_inverse=True)
    cells, cell = np.unique(kernel * len(archs) + arch, return_inverse=True)

    # A copy is spare if another on the same arch has the same name and the same size:
    # two static kernels can share a name without sharing their code.
    order = np.lexsort((code, cell))
    spare = np.zeros(len(code), bool)
    spare[order[1:]] = (np.diff(cell[order]) == 0) & (np.diff(code[order]) == 0)
    copies = np.zeros(len(keys), np.int64)
    np.maximum.at(copies, cells // len(archs), np.bincount(cell, spare).astype(np.int64) + 1)

    by_arch: list[dict[str, int]] = [{} for _ in keys]
    sums = np.bincount(cell, code).astype(np.int64)
    for key, size in zip(cells.tolist(), sums.tolist(), strict=True):
        by_arch[key // len(archs)][archs[key % len(archs)]] = size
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
    return kernels
