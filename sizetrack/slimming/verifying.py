"""Read a slimmed library as the loader and the driver would, and hold it to the promise."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from sizetrack.errors import MalformedError, SizetrackError
from sizetrack.measure.blob import Blob
from sizetrack.measure.elf_tables import SHT_DYNSYM
from sizetrack.measure.gpu.cuda import read_fatbin
from sizetrack.measure.gpu.images import Container
from sizetrack.model.archs import Arch, pick
from sizetrack.model.gpus.keeping import PACKED_SECTIONS, Keeping
from sizetrack.slimming.packing import Packing
from sizetrack.slimming.references import pointers_into
from sizetrack.slimming.shared_object import SharedObject
from sizetrack.slimming.splicing import CHUNK_BYTES, between


class BrokenPromiseError(SizetrackError):
    """The fault is ours, so the input stays as it was."""


@dataclass(frozen=True)
class Promise:
    old: SharedObject
    packing: Packing
    keeping: Keeping

    def check(self, blob: Blob) -> None:
        try:
            fault = next(self._faults(SharedObject(blob)), "")
        except MalformedError as error:
            fault = str(error)
        if fault:
            raise BrokenPromiseError(f"the result failed its check ({fault}), so it was not kept")

    def _faults(self, new: SharedObject) -> Iterator[str]:
        old, addresses = self.old, self.packing.addresses
        if any((load.address - load.offset) % max(load.align, 1) for load in new.loads):
            yield "a segment is not aligned"
        for section in filter(lambda each: each.is_mapped, new.sections):
            if new.offset_of(section.address) != section.offset:
                yield "a section is not where it is loaded from"
        moved = {fatbin.address: address for fatbin, address in addresses.items()}
        span = min(moved), max(moved) + 1
        before = {(p.place, moved.get(p.target, p.target)) for p in pointers_into(old, *span)}
        if before != {
            (p.place, p.target) for p in pointers_into(new, min(moved.values()), span[1])
        }:
            yield "a pointer does not lead to its fatbin"
        for fatbin, address in addresses.items():
            content = new.mapped(address, fatbin.size)
            now = read_fatbin(content, 0, content.size)
            for gpu in (arch.gpu for arch in self.keeping.archs if not arch.is_ptx):
                if _loaded(old.blob, fatbin.container, gpu) != _loaded(content, now, gpu):
                    yield f"sm_{gpu} would load another image"
        moved |= {old.sections[i].address: to for i, to in self.packing.displaced.items()}
        yield from self._changed_sections(new, moved)

    def _changed_sections(self, new: SharedObject, moved: Mapping[int, int]) -> Iterator[str]:
        """Outside fatbins, only the addresses of what moved may differ."""
        old, addresses = self.old, self.packing.addresses
        for index, section in enumerate(old.sections):
            fatbins = [f for f in addresses if f.section == index]
            if not section.is_mapped or (fatbins and old.names[index] in PACKED_SECTIONS):
                continue
            shift = self.packing.displaced.get(index, section.address) - section.address
            spans = ((each.address, each.address + each.container.size) for each in fatbins)
            for start, end in between(spans, section.address, section.end):
                sides = old.mapped(start, end - start), new.mapped(start + shift, end - start)
                for first, second in zip(*(s.chunks(CHUNK_BYTES) for s in sides), strict=True):
                    is_same = first == second or _differ_by_addresses(first, second, moved)
                    if not (
                        is_same or (section.type == SHT_DYNSYM and self._has_same_symbols(new))
                    ):
                        yield f"{old.names[index]} changed"

    def _has_same_symbols(self, new: SharedObject) -> bool:
        """Those of a fatbin that shrank have another size, and may lie in another section."""
        index = self.old.elf.find(SHT_DYNSYM) or 0
        sides = (library.elf.symbols(index)[0] for library in (self.old, new))
        changed = {fatbin.section for fatbin in self.packing.addresses} | {*self.packing.displaced}
        before, after = sides
        others = ~np.isin(before["shndx"], [*changed])
        return bool((before[others] == after[others]).all())


def _loaded(blob: Blob, container: Container, gpu: int | str) -> list[tuple[str, bytes]]:
    arch = pick((Arch.of(image.arch) for image in container.images), gpu)
    images = (image for image in container.images if arch and image.arch == arch.name)
    return [(image.arch, blob.read(image.payload, image.length)) for image in images]


def _differ_by_addresses(first: bytes, second: bytes, moved: Mapping[int, int]) -> bool:
    count = len(first) // 8
    old, new = (np.frombuffer(data, "<u8", count) for data in (first, second))
    changed = old != new
    pairs = zip(old[changed].tolist(), new[changed].tolist(), strict=True)
    return first[8 * count :] == second[8 * count :] and all(moved.get(a) == b for a, b in pairs)
