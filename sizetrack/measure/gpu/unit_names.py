"""The source files of a stripped binary's fatbins, from the private names inside their images."""

import re
from concurrent.futures import Executor
from functools import partial

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.gpu.images import Container, Image
from sizetrack.measure.gpu.kernels import expand
from sizetrack.measure.gpu.opening import Opened
from sizetrack.model import names
from sizetrack.model.grouping import batches

_PRIVATE = re.compile(rb"_ZN[0-9]{2,3}_INTERNAL_\w{1,400}")
_RUN_BYTES = 48 * 2**20  # expanded


def name_units(
    blob: Blob, containers: list[Container], opened: Opened, pool: Executor
) -> dict[int, str]:
    """By a container's offset. One image of each is expanded again."""
    contents, chosen = iter(opened.images), {}
    for container in containers:
        pairs = [(image, next(contents)) for image in container.images]
        whole = [i for i, each in pairs if len(each.kernels) and i.contents is None]
        if whole and not container.source:
            chosen[container.offset] = min(whole, key=lambda image: image.to_expand)
    runs = batches(chosen.values(), lambda image: image.to_expand, _RUN_BYTES)
    units = [unit for run in pool.map(partial(_units_of, blob), runs) for unit in run]
    return {offset: unit for offset, unit in zip(chosen, units, strict=True) if unit}


def _units_of(blob: Blob, images: list[Image]) -> list[str]:
    """An image that was linked from several source files has no one name."""
    found = []
    for image in images:
        try:
            data = expand(blob.read(image.payload, image.length), image)
        except MalformedError:  # its start was enough to list its kernels
            data = b""
        units = {names.unit_in(names.mask(name.decode())) for name in set(_PRIVATE.findall(data))}
        found.append(units.pop() if len(units) == 1 else "")
    return found
