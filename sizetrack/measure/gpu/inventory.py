"""The GPU code of one binary: by arch and component, by unit and by kernel."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from sizetrack.measure.curve import Curve
from sizetrack.measure.gpu.attribution import Clues, attribute
from sizetrack.measure.gpu.images import Container
from sizetrack.measure.gpu.kernel_table import OpenedImage, tabulate
from sizetrack.measure.gpu.opening import Numbered, Opened
from sizetrack.measure.layout import Region
from sizetrack.model import names
from sizetrack.model.bundled import Bundle
from sizetrack.model.grouping import grouped
from sizetrack.model.report import (
    OWN,
    UNKNOWN,
    UNNAMED_UNIT,
    Cell,
    Fatbin,
    Kernel,
    StoredImage,
    Unit,
)
from sizetrack.model.signatures import Signatures
from sizetrack.text import natural_key


@dataclass(frozen=True)
class Inventory:
    cells: list[Cell]
    units: list[Unit]
    kernels: list[Kernel]
    fatbins: list[Fatbin]
    toolkits: list[str]
    codecs: list[str]
    warnings: list[str]


def place_images(
    opened: Opened,
    containers: list[Container],
    regions: list[Region],
    units: dict[int, str],
    curve: Curve,
    bundle: Bundle,
    signatures: Signatures,
) -> list[OpenedImage]:
    """Give each image its component, its unit and its download bytes."""
    images = [image for container in containers for image in container.images]
    if not images:
        return []
    remaining = iter(opened.images)
    contents = [[next(remaining) for _ in container.images] for container in containers]

    starts = [region.offset for region in regions]
    sections = np.searchsorted(starts, [c.offset for c in containers], side="right").tolist()
    components = [OWN] * len(containers)
    if not bundle.known:
        places = zip(containers, contents, sections, strict=True)
        components = attribute([_clues(*each, opened.families) for each in places], signatures)

    downloads = iter(curve.between([i.offset for i in images], [i.size for i in images]).tolist())
    rows = []
    for index, (container, content) in enumerate(zip(containers, contents, strict=True)):
        component = bundle.owner if components[index] == OWN else components[index]
        if not bundle.library and all(each.error for each in content):
            component = UNKNOWN
        unit = units.get(container.offset) or _unit_of(container, content, opened.names)
        how = regions[sections[index] - 1].name, container.loose
        for image, each in zip(container.images, content, strict=True):
            found = each.kernels, each.sizes, each.debug, each.is_empty
            rows.append(
                OpenedImage(
                    image, index, component, unit, next(downloads), *found, *how, bool(each.error)
                )
            )
    return rows


def take_inventory(opened: Opened, rows: list[OpenedImage]) -> Inventory:
    kernels, held = tabulate(rows, opened.names, opened.families)
    errors = [each.error for each in opened.images if each.error]
    return Inventory(
        cells=_cells(rows),
        units=_units(rows),
        kernels=kernels,
        fatbins=_fatbins(rows, held),
        toolkits=sorted({each.toolkit for each in opened.images} - {""}, key=natural_key),
        codecs=sorted({row.image.codec for row in rows}),
        warnings=[f"the kernels of {len(errors):,} GPU images cannot be listed ({errors[0]})"]
        if errors
        else [],
    )


def _clues(
    container: Container, content: list[Numbered], section: int, families: list[str]
) -> Clues:
    sizes: Counter[str] = Counter()
    if content:
        fullest = max(content, key=lambda each: len(each.kernels))
        for kernel, size in zip(fullest.kernels.tolist(), fullest.sizes.tolist(), strict=True):
            sizes[families[kernel]] += size
    toolkit = next((each.toolkit for each in content if each.toolkit), "")
    return Clues(section, (frozenset(image.arch for image in container.images), toolkit), sizes)


def _unit_of(container: Container, content: list[Numbered], kernel_names: list[str]) -> str:
    if unit := names.unit_name(container.source):
        return unit
    for each in content[:1]:
        for kernel in each.kernels.tolist():
            name = kernel_names[kernel]
            if ("_GLOBAL__N__" in name or "_INTERNAL_" in name) and (unit := names.unit_in(name)):
                return unit
    return UNNAMED_UNIT


def _cells(rows: list[OpenedImage]) -> list[Cell]:
    groups = grouped(rows, lambda row: (row.image.arch, row.component))
    return [
        Cell(
            "gpu",
            arch,
            component,
            bytes=sum(each.image.size for each in group),
            download_bytes=sum(each.download for each in group),
            expanded_bytes=sum(each.image.expanded for each in group),
            images=len(group),
            uncompressed_bytes=sum(e.image.size for e in group if e.image.codec == "none"),
            debug_bytes=sum(each.debug for each in group),
        )
        for (arch, component), group in sorted(groups.items())
    ]


def _units(rows: list[OpenedImage]) -> list[Unit]:
    groups = grouped(rows, lambda row: (row.unit, row.component))
    units = []
    for (name, component), group in groups.items():
        archs: Counter[str] = Counter()
        for each in group:
            archs[each.image.arch] += each.image.size
        download = sum(each.download for each in group)
        expanded = sum(each.image.expanded for each in group)
        units.append(Unit(name, component, archs.total(), download, expanded, dict(archs)))
    return sorted(units, key=lambda unit: (-unit.bytes, unit.name))


def _fatbins(rows: list[OpenedImage], held: dict[int, list[int]]) -> list[Fatbin]:
    fatbins: dict[int, Fatbin] = {}
    for row in rows:
        index, image = row.container, row.image
        if index not in fatbins:
            kernels = held.get(index, [])
            fatbins[index] = Fatbin(
                row.unit, row.component, [], kernels, row.relocatable, row.loose, row.section
            )
        sizes = image.size, row.download, image.expanded, int(row.sizes.sum()), row.debug
        fatbins[index].images.append(StoredImage(image.arch, image.codec, *sizes, row.is_empty))
    return list(fatbins.values())
