"""Measure one binary: give each of its bytes one section and one cell."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass

from isal import isal_zlib
from msgspec import structs

from sizetrack.measure import go
from sizetrack.measure.blob import Blob
from sizetrack.measure.curve import Curve
from sizetrack.measure.formats.elf import with_symbols
from sizetrack.measure.gpu.images import Container
from sizetrack.measure.gpu.inventory import place_images, take_inventory
from sizetrack.measure.gpu.kernel_table import OpenedImage
from sizetrack.measure.gpu.opening import open_images
from sizetrack.measure.gpu.scan import Found, scan
from sizetrack.measure.gpu.trials import Sampling, try_images
from sizetrack.measure.gpu.unit_names import name_units
from sizetrack.measure.host import attribute_symbols, list_namespaces
from sizetrack.measure.layout import Content, Layout, Region
from sizetrack.measure.survey import lay_out
from sizetrack.measure.symbols import SymbolGroups, group_symbols
from sizetrack.measure.traces import find_traces
from sizetrack.model.archs import Arch
from sizetrack.model.bounds import Allowance
from sizetrack.model.bundled import Bundle, bundle_of
from sizetrack.model.report import (
    HOST,
    OVERHEAD,
    UNKNOWN,
    Binary,
    Cell,
    Detail,
    File,
    Role,
    Size,
    sum_archs,
    sum_components,
    sum_sizes,
)
from sizetrack.model.signatures import Signatures

_ROLES: dict[Content, Role] = {"debug": "debug", "symtab": "symtab", "dynsym": "dynsym"}
_GPU_CONTENT = ("fatbin", "image")
_MOST_WARNINGS = 5
_DIGESTED_BYTES, _MOST_DIGESTED_REGIONS = 2**20, 64

Span = tuple[int, int]  # start and end


@dataclass(frozen=True)
class _Host:
    groups: SymbolGroups
    units: dict[int, str]
    warnings: list[str]  # the layout's, with those of its symbols
    go_modules: Counter[str]


def measure_binary(
    file: File,
    format_name: str,
    blob: Blob,
    curve: Curve,
    allowance: Allowance,
    signatures: Signatures,
    trial_share: float,
    pool: Executor,
) -> tuple[Binary, list[str]]:
    """The binary and its warnings. Damage never loses bytes: they become `[unknown]`.

    The long steps are tasks of the pool, and are merged here. `trial_share` is how much of a
    build's compression trials this binary may have.
    """
    layout, regions = pool.submit(lay_out, blob, format_name).result()
    scanning = pool.submit(scan, blob, regions, format_name, allowance)
    # Symbols take longest, so they start now. Only GPU code in data makes them start again.
    host_spans = _spans_by_role(regions, [])["host"]
    reading = pool.submit(_read_host, blob, layout, regions, host_spans, curve)
    bundle, found = bundle_of(file.path, layout.facts.soname, signatures), scanning.result()
    spans = _spans_by_role(regions, found.containers)
    if spans["host"] != host_spans:
        reading = pool.submit(_read_host, blob, layout, regions, spans["host"], curve)
    tracing = None
    if layout.facts.stripped and not bundle.known:
        tracing = pool.submit(find_traces, blob, regions, format_name, signatures)
    images = [image for container in found.containers for image in container.images]
    opened = open_images(blob, images, found.allowance, pool)
    read = reading.result()
    units = read.units
    if layout.facts.stripped and not bundle.known:
        units = name_units(blob, found.containers, opened, pool) | units
    rows = place_images(opened, found.containers, regions, units, curve, bundle, signatures)
    linked_in = {each.component for each in rows}
    called = {signatures.of_file(name) for name in layout.facts.needed} - linked_in
    with ThreadPoolExecutor(1) as beside:
        sampling = Sampling(blob, trial_share, pool, found.containers)
        trying = beside.submit(try_images, sampling, _worth_trying(rows, bundle, trial_share))
        host = attribute_symbols(read.groups, bundle, called, signatures, pool)
        gpu = take_inventory(opened, rows)

    cells = _all_cells([*gpu.cells, *host.cells], found, spans, curve, bundle)
    namespaces, namespace_cutoff = list_namespaces(host, read.go_modules, bundle.owner)
    warnings = [*read.warnings, *found.warnings, *gpu.warnings]
    binary = Binary(
        **structs.asdict(file),
        format=format_name,
        sections=_sizes_by_name(regions, curve),
        archs=sum_archs(cells),
        components=sum_components(cells),
        cells=cells,
        slices=_sizes_by_name(layout.slices, curve),
        facts=structs.replace(
            layout.facts,
            cuda_versions=gpu.toolkits,
            fatbin_codecs=gpu.codecs,
            bundled=bundle.library,
            code_digest=_code_digest(blob, regions),
            data_digest=_data_digest(blob, regions),
        ),
        detail=Detail(
            units=gpu.units,
            kernels=gpu.kernels,
            symbols=host.symbols,
            symbol_cutoff=read.groups.cutoff,
            namespaces=namespaces,
            namespace_cutoff=namespace_cutoff,
            fatbins=gpu.fatbins,
            traces=tracing.result() if tracing and not read.go_modules else None,
            trials=trying.result(),
        ),
    )
    return binary, [f"{file.path}: {warning}." for warning in warnings[:_MOST_WARNINGS]]


def _read_host(
    blob: Blob, layout: Layout, regions: list[Region], spans: list[Span], curve: Curve
) -> _Host:
    layout = with_symbols(blob, layout)
    groups = group_symbols(layout.symbols, spans, curve)
    return _Host(groups, layout.units, layout.warnings, go.code_by_module(blob, regions))


def _worth_trying(rows: list[OpenedImage], bundle: Bundle, share: float) -> list[OpenedImage]:
    """Those that the project's own flags control."""
    return [
        each
        for each in (rows if share and not bundle.known else ())
        if each.component == bundle.owner
        and not (each.loose or each.unread)
        and Arch.of(each.image.arch).has_known_gpus
    ]


def _all_cells(
    named: list[Cell], found: Found, spans: dict[Role, list[Span]], curve: Curve, bundle: Bundle
) -> list[Cell]:
    """With a bracketed one for what the `named` leave of each role."""
    unreadable = _size_of([(start, start + size) for start, size in found.unreadable], curve)
    cells = [
        *named,
        Cell("overhead", UNKNOWN, UNKNOWN, unreadable.bytes, unreadable.download_bytes),
    ]
    for role, role_spans in spans.items():
        claimed = [c for c in cells if role == ("overhead" if c.role == "gpu" else c.role)]
        rest = _minus(_size_of(role_spans, curve), claimed)
        label = OVERHEAD if role == "overhead" else HOST
        cells.append(Cell(role, label, bundle.library or label, rest.bytes, rest.download_bytes))
    return _merged(cells)


def _code_digest(blob: Blob, regions: list[Region]) -> str:
    """The sizes and first bytes of the machine code, which patchelf and strip leave alone."""
    code = [region for region in regions if region.content in ("code", "fatbin")]
    # A second GPU section only repeats the first.
    repeats = [region for region in code if region.content == "fatbin"][1:2]
    digest = 0
    for region in (each for each in code[:_MOST_DIGESTED_REGIONS] if each not in repeats):
        digest = isal_zlib.crc32(
            blob.read(region.offset, min(region.size, _DIGESTED_BYTES)), digest
        )
    return f"{digest:08x}-{sum(region.size for region in code):x}" if code else ""


def _data_digest(blob: Blob, regions: list[Region]) -> str:
    """Of the first bytes of its constants, in which libraries with the same code can differ."""
    for region in regions:
        if region.name == ".rodata":
            start = blob.read(region.offset, min(region.size, _DIGESTED_BYTES))
            return f"{isal_zlib.crc32(start):08x}"
    return ""


def _spans_by_role(regions: list[Region], containers: list[Container]) -> dict[Role, list[Span]]:
    """All GPU bytes count as "overhead" here; the images are taken out of it afterwards."""
    spans: dict[Role, list[Span]] = defaultdict(list)
    spans["host"] = []
    waiting = containers[::-1]
    for region in regions:
        if region.content in _GPU_CONTENT:
            spans["overhead"].append((region.offset, region.end))
            continue
        role = _ROLES.get(region.content, "host")
        start = region.offset
        while waiting and waiting[-1].offset < region.end:
            container = waiting.pop()
            if container.offset >= start:
                spans[role].append((start, container.offset))
                spans["overhead"].append((container.offset, container.end))
                start = container.end
        spans[role].append((start, region.end))
    return spans


def _size_of(spans: list[Span], curve: Curve) -> Size:
    sizes = [end - start for start, end in spans]
    return Size(sum(sizes), int(curve.between([start for start, _ in spans], sizes).sum()))


def _minus(whole: Size, cells: list[Cell]) -> Size:
    return Size(
        whole.bytes - sum(cell.bytes for cell in cells),
        whole.download_bytes - sum(cell.download_bytes for cell in cells),
    )


def _merged(cells: Iterable[Cell]) -> list[Cell]:
    merged: dict[tuple[str, str, str], Cell] = {}
    for cell in cells:
        key = (cell.role, cell.arch, cell.component)
        if earlier := merged.get(key):
            cell = structs.replace(
                cell,
                bytes=earlier.bytes + cell.bytes,
                download_bytes=earlier.download_bytes + cell.download_bytes,
            )
        if cell.bytes or cell.images:
            merged[key] = cell
    return list(merged.values())


def _sizes_by_name(regions: list[Region], curve: Curve) -> dict[str, Size]:
    downloads = curve.between([r.offset for r in regions], [r.size for r in regions]).tolist()
    return sum_sizes(
        (region.name, Size(region.size, download))
        for region, download in zip(regions, downloads, strict=True)
    )
