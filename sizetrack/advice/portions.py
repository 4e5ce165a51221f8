"""A build cut into portions that remedies shrink, so that several can be applied at once."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from sizetrack.model.quantities import Sizes
from sizetrack.model.report import HOST, RELOCATABLE_SECTION, Binary, File, Report

_ZIP_HEADERS = 76  # for each member, beside its name twice


@dataclass(frozen=True, eq=False)
class Portion:
    """A file, one role's or component's bytes in a binary, or GPU images that are stored alike."""

    file: File
    sizes: Sizes
    role: str = "file"  # a cell's role, `padding`, or `header` for what the archive adds
    component: str = ""
    arch: str = ""
    codec: str = ""
    expanded: int = 0
    debug: int = 0  # expanded bytes
    relocatable: bool = False
    loose: bool = False

    @property
    def binary(self) -> Binary | None:
        return self.file if isinstance(self.file, Binary) else None

    @property
    def is_mapped(self) -> bool:
        return self.role not in ("debug", "symtab", "header", "file")


# What a remedy leaves of each portion that it touches, as shares of its two sizes.
Effect = Mapping[Portion, tuple[float, float]]


def removing(portions: Iterable[Portion]) -> Effect:
    return dict.fromkeys(portions, (0.0, 0.0))


def saving_of(effect: Effect) -> Sizes:
    installed = sum(portion.sizes.installed * (1 - left[0]) for portion, left in effect.items())
    download = sum(portion.sizes.download * (1 - left[1]) for portion, left in effect.items())
    return Sizes(round(installed), round(download))


def together(*effects: Effect) -> Effect:
    """Each acts on what the others leave, so no byte is saved twice."""
    joint: dict[Portion, tuple[float, float]] = {}
    for effect in effects:
        for portion, (installed, download) in effect.items():
            so_far = joint.get(portion, (1.0, 1.0))
            joint[portion] = so_far[0] * installed, so_far[1] * download
    return joint


def portions_of(report: Report) -> Iterator[Portion]:
    for file in report.members:
        if isinstance(file, Binary):
            yield from _gpu_portions(file)
            yield from _other_portions(file)
        else:
            yield Portion(file, Sizes.of(file))
        if report.archive == "zip":
            yield Portion(file, Sizes(0, _ZIP_HEADERS + 2 * len(file.path)), "header")


def _gpu_portions(binary: Binary) -> Iterator[Portion]:
    if binary.fatbins is None:
        yield from _gpu_portions_of_cells(binary)
        return
    alike: dict[tuple[object, ...], Portion] = {}
    for fatbin in binary.fatbins:
        for image in fatbin.images:
            what = fatbin.component, image.arch, image.codec
            how = fatbin.relocatable, fatbin.loose
            key = *what, *how, bool(image.debug_bytes)
            known = alike.get(key) or Portion(binary, Sizes(), "gpu", *what, 0, 0, *how)
            alike[key] = replace(
                known,
                sizes=known.sizes + Sizes.of(image),
                expanded=known.expanded + image.expanded_bytes,
                debug=known.debug + image.debug_bytes,
            )
    yield from alike.values()


def _gpu_portions_of_cells(binary: Binary) -> Iterator[Portion]:
    packed_codec = max(set(binary.facts.fatbin_codecs) - {"none"}, default="lz4")
    for cell in binary.cells:
        if cell.role != "gpu" or not cell.bytes:
            continue
        whole, what = Sizes.of(cell), (cell.component, cell.arch)
        plain = whole * (cell.uncompressed_bytes / cell.bytes)
        debug_share = cell.debug_bytes / max(cell.expanded_bytes, 1)
        packed = max(cell.expanded_bytes - plain.installed, 0)
        for codec, sizes, expanded in (
            ("none", plain, plain.installed),
            (packed_codec, whole - plain, packed),
        ):
            if sizes:
                debug = round(expanded * debug_share)
                yield Portion(binary, sizes, "gpu", *what, codec, expanded, debug)


def _other_portions(binary: Binary) -> Iterator[Portion]:
    padding = Sizes.of(*binary.padding)
    headers = _relocatable_headers(binary)
    for cell in binary.cells:
        if cell.role == "gpu":
            continue
        sizes = Sizes.of(cell)
        is_the_rest = cell.component in (HOST, binary.facts.bundled)
        if cell.role == "host" and is_the_rest and 0 < padding.installed <= cell.bytes:
            yield Portion(binary, padding, "padding", cell.component)
            sizes, padding = sizes - padding, Sizes()
        if cell.role == "overhead" and 0 < headers.installed <= cell.bytes:
            yield Portion(binary, headers, "overhead", cell.component, relocatable=True)
            sizes, headers = sizes - headers, Sizes()
        yield Portion(binary, sizes, cell.role, cell.component)


def _relocatable_headers(binary: Binary) -> Sizes:
    fatbins = binary.fatbins or ()
    images = [image for fatbin in fatbins if fatbin.relocatable for image in fatbin.images]
    sections = [size for name, size in binary.sections.items() if RELOCATABLE_SECTION in name]
    return Sizes.of(*sections) - Sizes.of(*images) if images else Sizes()
