"""Find the GPU containers in a binary's regions."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.gpu import cuda, kpack, metal, offloading, rocm, spirv, sycl
from sizetrack.measure.gpu.images import Container, read_device_elf, whole
from sizetrack.measure.gpu.sections import holds_any_image
from sizetrack.measure.layout import Region
from sizetrack.model.archs import UNKNOWN_TARGET
from sizetrack.model.bounds import Allowance

_ELF_MAGIC = b"\x7fELF\x02\x01"
_READERS: dict[bytes, Callable[[Blob, int, int], Container]] = {
    cuda.MAGIC: cuda.read_fatbin,
    rocm.MAGIC: rocm.read_bundle,
    _ELF_MAGIC: read_device_elf,
    spirv.MAGIC: sycl.read_spirv,
    sycl.FAT_MAGIC: sycl.read_fat_binary,
    offloading.MAGIC: offloading.read_offload_binary,
    metal.MAGIC: metal.read_metallib,
    kpack.MAGIC: kpack.read_kpack,
}
_EXPANDERS: dict[bytes, Callable[[Blob, int, int, Allowance], Container]] = {
    rocm.COMPRESSED_MAGIC: rocm.read_compressed_bundle,
    sycl.COMPRESSED_MAGIC: sycl.read_compressed,
}
# What is looked for after damage in a vendor's section, in an offloading one, and in data.
_IN_SECTIONS = (cuda.MAGIC, rocm.MAGIC, rocm.COMPRESSED_MAGIC)
_IN_OFFLOADING = (*_READERS, *_EXPANDERS)
_IN_DATA = (cuda.MAGIC, rocm.MAGIC, _ELF_MAGIC)
_MIN_DATA_BYTES = 256
# Each false start costs a parse, so a file made of them would take quadratic time.
_MAX_FAILURES = 1000


@dataclass
class Found:
    allowance: Allowance  # what is left of it
    containers: list[Container] = field(default_factory=list)
    unreadable: list[tuple[int, int]] = field(default_factory=list)  # offset and size
    warnings: list[str] = field(default_factory=list)


def scan(blob: Blob, regions: list[Region], format_name: str, allowance: Allowance) -> Found:
    found = Found(allowance)
    in_data = (*_IN_DATA, metal.MAGIC) if format_name == "macho" else _IN_DATA
    if regions and all(region.content == "image" for region in regions):
        _read_bare_image(blob, found)
    for region in regions:
        if region.content == "fatbin":
            _walk_section(blob, region, found)
        elif region.content == "data" and region.size >= _MIN_DATA_BYTES:
            _search_data(blob, region, found, in_data)
    return found


def _read_at(blob: Blob, offset: int, end: int, allowance: Allowance) -> Container:
    head = blob.peek(offset, len(rocm.MAGIC))
    for magic, read in _READERS.items():
        if head.startswith(magic):
            return read(blob, offset, end)
    for magic, expand in _EXPANDERS.items():
        if head.startswith(magic):
            return expand(blob, offset, end, allowance)
    raise MalformedError("no fatbin starts there")


def _read_bare_image(blob: Blob, found: Found) -> None:
    try:
        arch = read_device_elf(blob, 0, blob.size).images[0].arch
    except MalformedError as error:
        found.unreadable.append((0, blob.size))
        found.warnings.append(str(error))
    else:
        found.containers.append(replace(whole(arch, 0, blob.size), loose=True))


def _walk_section(blob: Blob, region: Region, found: Found) -> None:
    """Containers lie back to back, with zeros between. After damage, go on from the next magic."""
    position = _skip_zeros(blob, region.offset, region.end)
    failures, takes_any = 0, holds_any_image(region.name)
    hits = blob.search(_IN_OFFLOADING if takes_any else _IN_SECTIONS, position, region.end)
    while position < region.end:
        try:
            container = _read_at(blob, position, region.end, found.allowance)
        except MalformedError as error:
            failures += 1
            later = (hit for hit in hits if hit > position)
            resume = next(later, region.end) if failures < _MAX_FAILURES else region.end
            if takes_any:
                found.containers.append(whole(UNKNOWN_TARGET, position, resume - position))
            else:
                found.unreadable.append((position, resume - position))
            if failures == 1 and not takes_any:
                found.warnings.append(
                    f"{region.name} cannot be read at offset {position:,} ({error})"
                )
            position = resume
        else:
            found.containers.append(replace(container, loose=False) if takes_any else container)
            position = _skip_zeros(blob, container.end, region.end)


def _skip_zeros(blob: Blob, position: int, end: int) -> int:
    step = 64
    while position < end:
        chunk = blob.read(position, min(step, end - position))
        if rest := chunk.lstrip(b"\0"):
            return position + len(chunk) - len(rest)
        position += len(chunk)
        step = min(step * 8, 2**20)
    return end


def _search_data(blob: Blob, region: Region, found: Found, magics: tuple[bytes, ...]) -> None:
    """In data, a magic that starts no valid container is just data."""
    hits, failures = blob.search(magics, region.offset, region.end), 0
    while (offset := next(hits, None)) is not None:
        try:
            container = _read_at(blob, offset, region.end, found.allowance)
        except MalformedError:
            failures += 1
            if failures == _MAX_FAILURES:
                found.warnings.append(f"{region.name} was searched for GPU code only in part")
                return
            continue
        if container.images:
            found.containers.append(container)
            hits = blob.search(magics, container.end, region.end)
