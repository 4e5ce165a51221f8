"""What would shrink one build, what would not, and how it stands against the limits."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from sizetrack.archs import parse_archs
from sizetrack.errors import SizetrackError
from sizetrack.explain import gpus
from sizetrack.explain.remedies import (
    REMEDIES,
    Remedy,
    Share,
    arch_shares,
    describe_shares,
    savings,
    strippable,
)
from sizetrack.limits import Headroom, all_headroom, quantities
from sizetrack.measure.report import Binary, Report
from sizetrack.quantities import Measure, Quantity
from sizetrack.sizes import format_size
from sizetrack.text import join_words, natural_key

_WORTH_DOING = 0.001
_LITTLE_HELP = 0.05
_OVERLAP_NOTE = "Savings overlap, so do not add them up."


class WhatIf(Struct, frozen=True):
    """The build without some archs. Each byte counts once, however many archs are dropped."""

    archs: list[str]
    download_saving: int
    installed_saving: int
    download_bytes: int
    installed_bytes: int
    largest_binary: str
    largest_binary_bytes: int
    shares: list[Share]
    losses: list[gpus.Loss]
    text: str
    catch: str
    headroom: list[Headroom]


class Advice(Struct, frozen=True):
    filename: str
    download_bytes: int
    installed_bytes: int
    advice: list[Remedy]
    will_not_help: list[Remedy]
    headroom: list[Headroom]
    what_if: WhatIf | None
    notes: list[str]


def advise(
    report: Report, drop_archs: Iterable[str] = (), *, size: Measure | None = None
) -> Advice:
    """Remedies ranked by the bytes saved in one size; by default, in whichever saves more."""
    floor = report.installed_bytes * _WORTH_DOING
    remedies = [
        remedy for find in REMEDIES for remedy in find(report) if _worth(remedy, size) > floor
    ]
    notes = [_OVERLAP_NOTE] if len(remedies) > 1 else []
    if report.solid:
        notes.append("Download savings inside a solid archive are coarse.")
    if not report.has_detail:
        notes.append("This build's detail is no longer kept, so repeated kernels are not listed.")
    archs = set(parse_archs(drop_archs))
    return Advice(
        report.filename,
        report.download_bytes,
        report.installed_bytes,
        sorted(remedies, key=lambda remedy: (-_worth(remedy, size), remedy.kind, remedy.subject)),
        list(_will_not_help(report)),
        all_headroom(quantities(report)),
        _what_if(report, archs) if archs else None,
        notes,
    )


def _worth(remedy: Remedy, size: Measure | None) -> int:
    saved = {"installed": remedy.installed_saving, "download": remedy.download_saving}
    return saved[size] if size else max(saved.values())


def _will_not_help(report: Report) -> Iterator[Remedy]:
    if not any(binary.bytes for binary in report.binaries):
        return
    binary = max(report.binaries, key=lambda binary: binary.bytes)
    gpu = sum(cell.bytes for cell in binary.cells if cell.role == "gpu") / binary.bytes
    because = f": {gpu:.0%} of it is GPU code" if gpu > 0.5 else ""
    download, installed = savings(strippable(binary))
    if installed < binary.bytes * _LITTLE_HELP:
        saves = f"only {installed / binary.bytes:.1%} ({format_size(installed)})"
        saves = saves + because if installed else "nothing: it is stripped already"
        yield Remedy(
            "strip", binary.path, download, installed, f"Stripping {binary.name} saves {saves}."
        )
    if gpu > 0.5:
        code = sum(size.bytes for name, size in binary.sections.items() if name.endswith("text"))
        text = (
            f"-Os and -Oz shrink host machine code only, which is {code / binary.bytes:.1%} "
            f"({format_size(code)}) of {binary.name}."
        )
        yield Remedy("optimise_host_code", binary.path, 0, 0, text)


def _what_if(report: Report, archs: set[str]) -> WhatIf:
    if missing := sorted(archs - report.gpu_archs):
        present = join_words(sorted(report.gpu_archs, key=natural_key), most=30)
        raise SizetrackError(
            f"{report.filename} has no {join_words(missing)}; it has {present or 'no GPU code'}."
        )

    def dropped(binary: Binary) -> int:
        return sum(size.bytes for arch, size in binary.archs.items() if arch in archs)

    shares = arch_shares(report, archs)
    download = sum(share.download_saving for share in shares)
    installed = sum(share.installed_saving for share in shares)
    largest = max(report.binaries, key=lambda binary: binary.bytes - dropped(binary))
    after: dict[Quantity, int] = {
        "download": report.download_bytes - download,
        "installed": report.installed_bytes - installed,
        "binary": largest.bytes - dropped(largest),
        "span": max(max(b.facts.mapped_span - dropped(b), 0) for b in report.binaries),
    }
    names = sorted(archs, key=natural_key)
    lost = gpus.losses(report, archs)
    text = (
        f"Without {join_words(names, most=30)} the download would be about "
        f"{format_size(after['download'])} ({format_size(download)} less), the installed size "
        f"{format_size(after['installed'])} ({format_size(installed)} less) and the largest "
        f"binary, {largest.name}, {format_size(after['binary'])}. {describe_shares(shares)}"
    )
    return WhatIf(
        archs=names,
        download_saving=download,
        installed_saving=installed,
        download_bytes=after["download"],
        installed_bytes=after["installed"],
        largest_binary=largest.path,
        largest_binary_bytes=after["binary"],
        shares=shares,
        losses=lost,
        text=text,
        catch=gpus.describe(lost, archs),
        headroom=all_headroom(after),
    )
