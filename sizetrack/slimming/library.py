"""Slim one binary, or say why its GPU code stays."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.gpu import cuda
from sizetrack.measure.gpu.images import Container
from sizetrack.measure.gpu.scan import scan
from sizetrack.measure.survey import lay_out
from sizetrack.model.archs import Arch
from sizetrack.model.bounds import Allowance
from sizetrack.model.gpus.keeping import PACKED_SECTIONS, SLIMMED_SECTIONS, Keeping
from sizetrack.slimming.fatbins import Trimmed, trim
from sizetrack.slimming.packing import pack
from sizetrack.slimming.references import find_movable
from sizetrack.slimming.rewriting import Rewriter
from sizetrack.slimming.shared_object import SharedObject
from sizetrack.slimming.verifying import Promise

_OTHER_FORMATS = {
    "pe": "it is a Windows binary",
    "macho": "it is a macOS binary",
    "ar": "it is a static library, which nvprune can prune",
    "fatbin": "it is not a shared library",
}


@dataclass
class Inspection:
    """What was found in some binaries."""

    fatbins: Counter[frozenset[Arch]] = field(default_factory=Counter)  # those that can be slimmed
    left: Counter[tuple[str, str]] = field(default_factory=Counter)  # bytes, by path and reason

    def add(self, other: "Inspection") -> None:
        self.fatbins += other.fatbins
        self.left += other.left


@dataclass(frozen=True)
class SlimLibrary:
    blob: Blob
    promise: Promise


def inspect(
    path: str, blob: Blob, format_name: str, keeping: Keeping
) -> tuple[Inspection, list[Trimmed]]:
    """With the fatbins of the sections that would change. Raises `MalformedError` on damage."""
    layout, regions = lay_out(blob, format_name)
    scanned = scan(blob, regions, format_name, Allowance(blob.size, blob.size))
    if damage := layout.warnings + scanned.warnings:
        raise MalformedError(damage[0])
    found, fatbins, containers = Inspection(), [], scanned.containers
    if not containers:
        return found, []
    library = SharedObject(blob) if format_name == "elf" else None
    if reason := library.why_unsupported if library else _OTHER_FORMATS[format_name]:
        found.left[path, reason] = sum(container.size for container in containers)
        return found, []
    assert library
    for container, index in _with_sections(library, containers):
        section = library.sections[index]
        if reason := _why_left(blob, container, library.names[index]):
            found.left[path, reason] += container.size
            continue
        address = section.address + container.offset - section.offset
        fatbins.append(fatbin := trim(blob, container, index, address, keeping))
        found.fatbins[frozenset(Arch.of(image.arch) for image in container.images)] += 1
        unread = sum(each.size for each in container.images if not Arch.of(each.arch).is_loadable)
        found.left[path, "it is LTO IR, Tile IR or of an unknown kind"] += unread
        found.left[path, "it is compressed together with an image that stays"] += fatbin.spare_bytes
    changed = {each.section for each in fatbins if each.size < each.container.size}
    return found, sorted((f for f in fatbins if f.section in changed), key=lambda f: f.address)


def inspect_member(
    path: str, blob: Blob, format_name: str, keeping: Keeping
) -> tuple[Inspection, list[Trimmed]]:
    """One damaged file among many is only reported."""
    try:
        return inspect(path, blob, format_name, keeping)
    except MalformedError as error:
        return Inspection(left=Counter({(path, f"it cannot be read: {error}"): blob.size})), []


def slim_library(blob: Blob, fatbins: list[Trimmed], keeping: Keeping) -> SlimLibrary:
    library = SharedObject(blob)
    packed = [each for each in fatbins if library.names[each.section] in PACKED_SECTIONS]
    movable = find_movable(library, packed)
    packing = pack(library, fatbins, movable)
    return SlimLibrary(
        Rewriter(library, packing, movable).write(), Promise(library, packing, keeping)
    )


def _with_sections(
    library: SharedObject, containers: list[Container]
) -> Iterator[tuple[Container, int]]:
    """Section 0 stands for one that is not loaded."""
    starts = sorted((s.offset, i) for i, s in enumerate(library.sections) if s.is_in_file)
    for container in containers:
        _, index = starts[bisect_right(starts, (container.offset, len(library.sections))) - 1]
        yield container, index if library.sections[index].is_mapped else 0


def _why_left(blob: Blob, container: Container, section: str) -> str:
    if blob.peek(container.offset, len(cuda.MAGIC)) != cuda.MAGIC:
        if section in PACKED_SECTIONS:
            raise MalformedError(f"{section} holds something that is no fatbin")
        archs = [Arch.of(image.arch) for image in container.images]
        if any(arch.is_amd for arch in archs):
            return "it is ROCm code"
        is_nvidias = any(arch.kind for arch in archs)
        return "it is no fatbin, so the program picks it" if is_nvidias else "it is not CUDA code"
    if section not in SLIMMED_SECTIONS:
        return f"it lies in {section or 'data'}, which the library may read by itself"
    return ""
