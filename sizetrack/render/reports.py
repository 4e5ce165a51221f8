"""A report as tables."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from sizetrack.model.gpus.coverage import Coverage
from sizetrack.model.gpus.support import Support, by_generation, support_table
from sizetrack.model.names import demangle
from sizetrack.model.paths import binaries_named
from sizetrack.model.report import (
    FOLDER,
    HOST,
    Binary,
    Detail,
    Report,
    Size,
    sum_archs,
    sum_components,
    sum_sizes,
)
from sizetrack.render.blocks import Block, Column, Grid, Heading, Paragraph
from sizetrack.sizes import format_size
from sizetrack.text import count_of, join_words

_MOST_ROWS = 12
_INSTALLED, _DOWNLOAD = Column("Installed", "size"), Column("Download", "size")


def report_blocks(report: Report, pattern: str | None) -> Iterator[Block]:
    """The whole build and its largest binary, or else the binaries that match, in detail."""
    chosen = binaries_named(report, pattern) if pattern else report.binaries[:1]
    packed = f"{format_size(report.download_bytes)} to download"
    yield Heading(report.filename)
    yield Paragraph(
        f"{'An uncompressed folder' if report.archive == FOLDER else packed}, "
        f"{format_size(report.installed_bytes)} installed, "
        f"{count_of(len(report.binaries), 'binary', 'binaries')}"
    )
    facts = report.facts
    yield from _facts({"CUDA": facts.cuda, "HIP": facts.hip, "Commit": facts.commit})
    yield from (Paragraph(f"Warning: {warning}", "warning") for warning in report.warnings)
    if not pattern:
        files = {**sum_sizes((b.path, b) for b in report.binaries), **report.folders}
        yield _sizes(
            "Binary or folder", files | {"[archive headers]": Size(0, report.overhead_bytes)}
        )
        yield from _cells(report.binaries)
        yield coverage_of(support_table(Coverage.of(report)))
    for binary in chosen:
        yield from _binary(binary)
        if pattern:
            yield from _cells([binary])
            yield from _detail(binary.detail or Detail())
    if chosen and not pattern:
        hint = "For any binary's source files, kernels and symbols, add --binary NAME."
        yield Paragraph(hint, "quiet")


def coverage_of(table: list[Support]) -> Grid:
    columns = Column("GPUs"), Column("Runs"), Column("The project's own code", "prose")
    return Grid(columns, [[name, each.runs, each.text] for name, each in by_generation(table)])


def component_titles(names: Iterable[str], binaries: Iterable[Binary]) -> list[str]:
    floors = {name for binary in binaries for name in binary.partly_named}
    return [f"{name} (at least)" if name in floors else component_name(name) for name in names]


def component_name(name: str) -> str:
    """Among archs, `[host]` is all host code. So among components, it is shown by another name."""
    return "[no symbol]" if name == HOST else name


def _facts(facts: Mapping[str, str]) -> list[Paragraph]:
    return [Paragraph(f"{name}: {value}", "quiet") for name, value in facts.items() if value]


def _sizes(title: str, sizes: Mapping[str, Size]) -> Grid:
    rows = sorted(sizes.items(), key=lambda item: -item[1].bytes)
    if len(rows) > _MOST_ROWS:
        rest = rows[_MOST_ROWS - 1 :]
        rows[_MOST_ROWS - 1 :] = sum_sizes((f"{len(rest)} more", size) for _, size in rest).items()
    total = max(sum(size.bytes for _, size in rows), 1)
    return Grid(
        [Column(title, "prose"), _INSTALLED, Column("Share", "share"), _DOWNLOAD],
        [[name, size.bytes, size.bytes / total, size.download_bytes] for name, size in rows],
    )


def _cells(binaries: list[Binary]) -> Iterator[Grid]:
    cells = [cell for binary in binaries for cell in binary.cells]
    if any(cell.role == "gpu" for cell in cells):
        of_images = Column("Expanded", "size"), Column("Images", "count")
        yield Grid(
            [Column("Arch"), _INSTALLED, _DOWNLOAD, *of_images],
            [
                [name, s.bytes, s.download_bytes, s.expanded_bytes or None, s.images or None]
                for name, s in sum_archs(cells).items()
            ],
        )
    components = sum_components(cells)
    yield Grid(
        [Column("Component"), _INSTALLED, _DOWNLOAD, Column("GPU code", "size")],
        [
            [
                title,
                s.bytes,
                s.download_bytes,
                s.gpu_bytes,
            ]
            for title, s in zip(
                component_titles(components, binaries), components.values(), strict=True
            )
        ],
    )


def _binary(binary: Binary) -> Iterator[Block]:
    facts = binary.facts
    yield Heading(f"{binary.path} ({'stripped' if facts.stripped else 'not stripped'})")
    yield from _facts(
        {
            "Mapped span": format_size(facts.mapped_span) if facts.mapped_span else "",
            "CUDA toolkits": join_words(facts.cuda_versions),
            "Fatbin codecs": join_words(facts.fatbin_codecs),
            "Needs": join_words(facts.needed, most=12),
        }
    )
    yield _sizes("Slice", binary.slices)
    yield _sizes("Section", binary.sections)


def _detail(detail: Detail) -> Iterator[Grid]:
    families: Counter[tuple[str, str]] = Counter()
    for kernel in detail.kernels:
        families[kernel.family, kernel.component] += kernel.bytes
    for title, rows in (
        ("Largest source files", [(u.bytes, u.name, u.component) for u in detail.units]),
        ("Largest kernel families", [(size, *key) for key, size in families.items()]),
        ("Largest namespaces", [(n.bytes, n.name, n.component) for n in detail.namespaces]),
        ("Largest symbols", [(s.bytes, s.name, s.component) for s in detail.symbols]),
    ):
        largest = sorted(rows, reverse=True)[:_MOST_ROWS]
        yield Grid(
            [Column(title, "name"), Column("Component"), _INSTALLED],
            [
                [demangle(name), component_name(component), size]
                for size, name, component in largest
            ],
        )
