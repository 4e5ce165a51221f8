"""Expand the images of one binary in parallel, many of them while it is still being inflated."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from copy import copy
from dataclasses import dataclass
from itertools import count

import numpy as np
from msgspec.structs import replace

from sizetrack.errors import MalformedError
from sizetrack.measure import names
from sizetrack.measure.blob import Blob
from sizetrack.measure.bounds import MAX_OPENED_IMAGE_BYTES, TOO_EXPANSIVE, Allowance
from sizetrack.measure.curve import Ints
from sizetrack.measure.gpu.images import Container, Image
from sizetrack.measure.gpu.kernels import read_image
from sizetrack.text import clean

_BATCH_BYTES, _MOST_IN_LINE = 16 * 2**20, 32 * 2**20  # expanded; stored
_NONE: Ints = np.empty(0, np.int64)


@dataclass(frozen=True)
class Numbered:
    """An image's contents. Kernels are numbers, since one name recurs on every arch."""

    kernels: Ints
    sizes: Ints
    toolkit: str = ""
    debug: int = 0
    error: str = ""


class Opener:
    """What it opens early only saves time: `open_all` alone says what counts."""

    def __init__(self, blob: Blob, pool: Executor, allowance: Allowance) -> None:
        self.blob, self.pool, self.allowance = blob, pool, allowance
        self.fatbins: dict[int, Container] = {}  # read as they passed, by offset
        self.names: dict[int, str] = {}
        self.families: dict[int, str] = {}
        self._numbers: dict[bytes, int] = defaultdict(count().__next__)
        self._early: dict[Image, Numbered] = {}
        self._early_allowance = copy(allowance)
        self._tasks: deque[tuple[Future[None], int]] = deque()  # with the bytes that each holds

    def open_early(self, images: list[Image]) -> list[Image]:
        """Returns those whose bytes it has taken. It waits while too many are in line."""
        taken = [image for image in images if _fits(image, self._early_allowance)]
        payloads = [Blob.of(self.blob.read(image.payload, image.length)) for image in taken]

        def open_them() -> None:
            for image, payload in zip(taken, payloads, strict=True):
                self._early[image] = self._open(payload, replace(image, payload=0))

        self._tasks.append((self.pool.submit(open_them), sum(image.length for image in taken)))
        self._wait(_MOST_IN_LINE)
        return taken

    def open_all(self, images: list[Image]) -> list[Numbered]:
        self._wait(-1)
        allowed = [i for i in images if i.contents is not None or _fits(i, self.allowance)]
        opened = {id(i): self._early[i] for i in allowed if not i.contents and i in self._early}

        def open_batch(batch: list[Image]) -> dict[int, Numbered]:
            return {id(image): self._open(self.blob, image) for image in batch}

        for done in self.pool.map(open_batch, _batches(i for i in allowed if id(i) not in opened)):
            opened |= done
        refused = Numbered(_NONE, _NONE, error=TOO_EXPANSIVE)
        return [opened.get(id(image), refused) for image in images]

    def _wait(self, most_bytes: int) -> None:
        tasks = self._tasks
        while tasks and (tasks[0][0].done() or sum(size for _, size in tasks) > most_bytes):
            tasks.popleft()[0].result()

    def _open(self, blob: Blob, image: Image) -> Numbered:
        try:
            contents = read_image(blob, image)
        except MalformedError as error:
            return Numbered(_NONE, _NONE, error=str(error))
        numbers = [self._numbers[name] for name, _ in contents.kernels]
        for number, (raw, _) in zip(numbers, contents.kernels, strict=True):
            if number not in self.names:
                name = self.names[number] = names.mask(clean(raw))
                self.families[number] = names.family(name)
        sizes = np.array([size for _, size in contents.kernels], np.int64)
        return Numbered(np.array(numbers, np.int64), sizes, contents.toolkit, contents.debug)


def _fits(image: Image, allowance: Allowance) -> bool:
    return image.expanded <= MAX_OPENED_IMAGE_BYTES and allowance.take(image.expanded)


def _batches(images: Iterable[Image]) -> Iterator[list[Image]]:
    batch, filled = [], 0
    for image in images:
        batch.append(image)
        filled += image.expanded
        if filled > _BATCH_BYTES:
            yield batch
            batch, filled = [], 0
    yield batch
