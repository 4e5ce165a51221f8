"""Expand the images of one binary and list their kernels, one run of images in each task."""

from collections import defaultdict
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from itertools import compress, count

import numpy as np
from msgspec import Struct

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.curve import Ints
from sizetrack.measure.gpu.images import Contents, Image
from sizetrack.measure.gpu.kernels import read_image
from sizetrack.model import names
from sizetrack.model.bounds import MAX_OPENED_IMAGE_BYTES, TOO_EXPANSIVE, Allowance
from sizetrack.model.grouping import batches
from sizetrack.text import clean

_RUN_BYTES = 48 * 2**20  # expanded
_NONE: Ints = np.empty(0, np.int64)


class Numbered(Struct, frozen=True):
    """An image's contents. Kernels are numbers, since one name recurs on every arch."""

    kernels: Ints
    sizes: Ints
    toolkit: str = ""
    debug: int = 0
    is_empty: bool = False
    error: str = ""


@dataclass
class Opened:
    """`names` and `families` are by number. One name may have a number in each run."""

    images: list[Numbered] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    families: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Run:
    """The kernels of all its images lie in two arrays, which are quick to send."""

    images: list[tuple[int, str, int, bool, str]]  # how many kernels, and the rest of `Numbered`
    kernels: Ints
    sizes: Ints
    names: list[str]
    families: list[str]


def open_images(blob: Blob, images: list[Image], allowance: Allowance, pool: Executor) -> Opened:
    fits = [image.contents is not None or _fits(image, allowance) for image in images]
    runs = batches(compress(images, fits), lambda image: image.to_expand, _RUN_BYTES)
    opened = Opened()
    for run in pool.map(partial(_open_run, blob), runs):
        kernels, start = run.kernels + len(opened.names), 0
        for length, toolkit, debug, is_empty, error in run.images:
            span = slice(start, start + length)
            found = kernels[span], run.sizes[span]
            opened.images.append(Numbered(*found, toolkit, debug, is_empty, error))
            start += length
        opened.names += run.names
        opened.families += run.families
    allowed, refused = iter(opened.images), Numbered(_NONE, _NONE, error=TOO_EXPANSIVE)
    opened.images = [next(allowed) if is_allowed else refused for is_allowed in fits]
    return opened


def _open_run(blob: Blob, images: list[Image]) -> _Run:
    numbers: dict[bytes, int] = defaultdict(count().__next__)
    rows, kernels, sizes = [], [], []
    for image in images:
        try:
            contents, error = read_image(blob, image), ""
        except MalformedError as damage:
            contents, error = Contents([]), str(damage)
        rows.append(
            (len(contents.kernels), contents.toolkit, contents.debug, contents.is_empty, error)
        )
        kernels += [numbers[name] for name, _ in contents.kernels]
        sizes += [size for _, size in contents.kernels]
    masked = [names.mask(clean(name)) for name in numbers]
    families = [names.family(name) for name in masked]
    return _Run(rows, np.array(kernels, np.int64), np.array(sizes, np.int64), masked, families)


def _fits(image: Image, allowance: Allowance) -> bool:
    return image.to_expand <= MAX_OPENED_IMAGE_BYTES and allowance.take(image.to_expand)
