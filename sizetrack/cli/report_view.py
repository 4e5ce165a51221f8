"""A report as tables."""

from collections import Counter
from collections.abc import Mapping
from fnmatch import fnmatchcase

from sizetrack.cli.terminal import Terminal
from sizetrack.errors import SizetrackError
from sizetrack.explain.gpus.coverage import Coverage, Support, by_generation
from sizetrack.measure.names import demangle
from sizetrack.measure.report import (
    FOLDER,
    Binary,
    Detail,
    Report,
    Size,
    sum_archs,
    sum_components,
    sum_sizes,
)
from sizetrack.sizes import format_size
from sizetrack.text import count_of, join_words, shorten

_MOST_ROWS = 12


def show_report(report: Report, pattern: str | None) -> None:
    """The whole build and its largest binary, or else the binaries that match, in detail."""
    chosen = report.binaries[:1]
    if pattern:
        chosen = [
            b for b in report.binaries if any(fnmatchcase(n, pattern) for n in (b.path, b.name))
        ]
        if not chosen:
            raise SizetrackError(f"{report.filename} has no binary named {pattern}.")
    out = Terminal()
    out.say(report.filename, "bold")
    packed = f"{format_size(report.download_bytes)} to download"
    out.say(
        f"{'An uncompressed folder' if report.archive == FOLDER else packed}, "
        f"{format_size(report.installed_bytes)} installed, "
        f"{count_of(len(report.binaries), 'binary', 'binaries')}"
    )
    _facts(out, {"CUDA": report.facts.cuda, "HIP": report.facts.hip, "Commit": report.facts.commit})
    for warning in report.warnings:
        out.say(f"Warning: {warning}", "yellow")
    if not pattern:
        files = {**sum_sizes((b.path, b) for b in report.binaries), **report.folders}
        _sizes(
            out, "Binary or folder", {**files, "[archive headers]": Size(0, report.overhead_bytes)}
        )
        _cells(out, report.binaries)
        show_coverage(out, Coverage.of(report).table)
    for binary in chosen:
        _binary(out, binary)
        if pattern:
            _cells(out, [binary])
            _detail(out, binary.detail or Detail())
    if chosen and not pattern:
        out.say()
        out.say("For any binary's source files, kernels and symbols, add --binary NAME.", "dim")


def show_coverage(out: Terminal, table: list[Support]) -> None:
    rows = ([name, support.runs, support.text] for name, support in by_generation(table))
    out.table(["GPUs", "Runs", "The project's own code"], rows, text_columns=(0, 1, 2))


def _facts(out: Terminal, facts: Mapping[str, str]) -> None:
    for name, value in facts.items():
        if value:
            out.say(f"{name}: {value}", "dim")


def _sizes(out: Terminal, title: str, sizes: Mapping[str, Size]) -> None:
    rows = sorted(sizes.items(), key=lambda item: -item[1].bytes)
    if len(rows) > _MOST_ROWS:
        rest = rows[_MOST_ROWS - 1 :]
        rows[_MOST_ROWS - 1 :] = sum_sizes((f"{len(rest)} more", size) for _, size in rest).items()
    total = max(sum(size.bytes for _, size in rows), 1)
    out.table(
        [title, "Installed", "Share", "Download"],
        (
            [
                name,
                format_size(size.bytes),
                f"{size.bytes / total:.1%}",
                format_size(size.download_bytes),
            ]
            for name, size in rows
        ),
    )


def _cells(out: Terminal, binaries: list[Binary]) -> None:
    cells = [cell for binary in binaries for cell in binary.cells]
    if any(cell.role == "gpu" for cell in cells):
        out.table(
            ["Arch", "Installed", "Download", "Expanded", "Images"],
            (
                [name, format_size(size.bytes), format_size(size.download_bytes)]
                + ([format_size(size.expanded_bytes), f"{size.images:,}"] if size.images else [])
                for name, size in sum_archs(cells).items()
            ),
        )
    out.table(
        ["Component", "Installed", "Download", "GPU code"],
        (
            [name, *map(format_size, (size.bytes, size.download_bytes, size.gpu_bytes))]
            for name, size in sum_components(cells).items()
        ),
    )


def _binary(out: Terminal, binary: Binary) -> None:
    facts = binary.facts
    out.say()
    out.say(f"{binary.path} ({'stripped' if facts.stripped else 'not stripped'})", "bold")
    _facts(
        out,
        {
            "Mapped span": format_size(facts.mapped_span) if facts.mapped_span else "",
            "CUDA toolkits": join_words(facts.cuda_versions),
            "Fatbin codecs": join_words(facts.fatbin_codecs),
            "Needs": join_words(facts.needed, most=12),
        },
    )
    _sizes(out, "Slice", binary.slices)
    _sizes(out, "Section", binary.sections)


def _detail(out: Terminal, detail: Detail) -> None:
    families: Counter[tuple[str, str]] = Counter()
    for kernel in detail.kernels:
        families[kernel.family, kernel.component] += kernel.bytes
    for title, rows in (
        ("Largest source files", [(u.bytes, u.name, u.component) for u in detail.units]),
        ("Largest kernel families", [(size, *key) for key, size in families.items()]),
        ("Largest namespaces", [(n.bytes, n.name, n.component) for n in detail.namespaces]),
        ("Largest symbols", [(s.bytes, s.name, s.component) for s in detail.symbols]),
    ):
        out.table(
            [title, "Component", "Installed"],
            (
                [shorten(demangle(name), 160), component, format_size(size)]
                for size, name, component in sorted(rows, reverse=True)[:_MOST_ROWS]
            ),
        )
