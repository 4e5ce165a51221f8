"""A library's fatbins, each with the entries that stay."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.gpu.images import Container, Image
from sizetrack.measure.gpu.kernels import read_image
from sizetrack.model.archs import Arch
from sizetrack.model.bounds import MAX_OPENED_IMAGE_BYTES
from sizetrack.model.gpus.keeping import Keeping
from sizetrack.model.grouping import grouped
from sizetrack.slimming.splicing import joined

_SIZE_AT, _SIZE_BYTES = 8, 8


@dataclass(frozen=True, eq=False)
class Trimmed:
    container: Container
    section: int
    address: int
    kept: list[Image]
    spare_bytes: int  # of the kept ones, which are only compressed together with needed ones

    @cached_property
    def size(self) -> int:
        removed = sum(each.size for each in self.container.images) - self._kept_bytes
        return self.container.size - removed

    def content(self, blob: Blob) -> Blob:
        header = bytearray(blob.read(self.container.offset, self.size - self._kept_bytes))
        header[_SIZE_AT : _SIZE_AT + _SIZE_BYTES] = self._kept_bytes.to_bytes(_SIZE_BYTES, "little")
        return joined([Blob.of(bytes(header)), *(blob.part(e.offset, e.size) for e in self.kept)])

    @property
    def _kept_bytes(self) -> int:
        return sum(each.size for each in self.kept)


def trim(blob: Blob, container: Container, section: int, address: int, keeping: Keeping) -> Trimmed:
    by_arch = grouped(container.images, lambda image: Arch.of(image.arch))

    @cache
    def code_of(arch: Arch) -> int:
        return sum(_working_bytes(blob, image) for image in by_arch[arch])

    needed = {arch.name for arch in keeping.needs(by_arch, code_of)}
    kept = list(_whole_entries(container, needed))
    spare = sum(image.size for image in kept if image.arch not in needed)
    return Trimmed(container, section, address, kept, spare)


def _whole_entries(container: Container, needed: set[str]) -> Iterator[Image]:
    """Images that `--concat` compressed together share one payload."""
    for images in grouped(container.images, lambda image: image.payload).values():
        if any(image.arch in needed for image in images):
            yield from images


def _working_bytes(blob: Blob, image: Image) -> int:
    if image.to_expand > MAX_OPENED_IMAGE_BYTES:
        return image.expanded
    try:
        contents = read_image(blob, image)
    except MalformedError:
        return image.expanded
    return 0 if contents.is_empty else sum(size for _, size in contents.kernels)
