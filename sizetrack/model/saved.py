"""Read a report that was saved or sent as JSON, and check that it adds up."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from sizetrack.errors import UnreadableError
from sizetrack.model.paths import roll_up
from sizetrack.model.report import (
    FORMAT,
    Binary,
    Cell,
    Fatbin,
    Report,
    Size,
    sum_archs,
    sum_components,
    sum_sizes,
)
from sizetrack.text import clean, shorten

_ESCAPED_NUL = re.compile(rb"(?<!\\)(?:\\\\)*\\u0000")


class _Header(msgspec.Struct):
    format: int


def load_report(data: bytes | str | os.PathLike[str]) -> Report:
    """From a file's path, or from its bytes: UTF-8, or the UTF-16 that PowerShell writes."""
    if isinstance(data, str | os.PathLike):
        try:
            data = Path(data).read_bytes()
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise UnreadableError(
                f"Cannot open {shorten(clean(str(data)), 200)}: {reason}."
            ) from error
    try:
        data = data.decode(json.detect_encoding(data)).encode()
        found = msgspec.json.decode(data, type=_Header).format
        if found != FORMAT:
            raise UnreadableError(
                f"The report has format {found}, and this sizetrack reads format {FORMAT}."
            )
        if holds_nul(data):
            raise UnreadableError("The report holds a NUL character.")
        report = msgspec.json.decode(data, type=Report)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise UnreadableError(f"Not a sizetrack report: {error}.") from error
    check_sums(report)
    return report


def begins_a_report(head: bytes) -> bool:
    return head.decode(json.detect_encoding(head), "ignore").lstrip().startswith("{")


def holds_nul(document: bytes) -> bool:
    return b"\\u0000" in document and _ESCAPED_NUL.search(document) is not None


def check_sums(report: Report) -> None:
    parts = [
        *(Size(binary.bytes, binary.download_bytes) for binary in report.binaries),
        *report.folders.values(),
        Size(0, report.overhead_bytes),
    ]
    _expect(parts, Size(report.installed_bytes, report.download_bytes), "binaries and folders")
    if report.files is not None and roll_up(report.files) != report.folders:
        raise UnreadableError("The report does not add up: its files and folders disagree.")
    paths = [file.path for file in report.members]
    if len(set(paths)) != len(paths):
        raise UnreadableError("The report lists one path twice.")
    for binary in report.binaries:
        _check_binary(binary)


def _check_binary(binary: Binary) -> None:
    whole = Size(binary.bytes, binary.download_bytes)
    _expect(binary.sections.values(), whole, f"the sections of {binary.path}")
    _expect(binary.cells, whole, f"the cells of {binary.path}")
    if binary.archs != sum_archs(binary.cells) or binary.components != sum_components(binary.cells):
        raise UnreadableError(
            f"The report does not add up: the archs or components of {binary.path} "
            "disagree with its cells."
        )
    if binary.detail and binary.detail.fatbins is not None:
        _check_fatbins(binary, binary.detail.fatbins, len(binary.detail.kernels))


def _check_fatbins(binary: Binary, fatbins: list[Fatbin], kernels: int) -> None:
    images = sum_sizes(
        (f"{image.arch} {fatbin.component}", Size(image.bytes, image.download_bytes))
        for fatbin in fatbins
        for image in fatbin.images
    )
    cells = sum_sizes((f"{c.arch} {c.component}", c) for c in binary.cells if c.role == "gpu")
    if images != cells or any(index >= kernels for fatbin in fatbins for index in fatbin.kernels):
        raise UnreadableError(
            f"The report does not add up: the fatbins of {binary.path} disagree with its cells "
            "or its kernels."
        )


def _expect(parts: Iterable[Size | Cell], whole: Size, what: str) -> None:
    rows = list(parts)
    for label, found, stated in (
        ("installed", sum(row.bytes for row in rows), whole.bytes),
        ("download", sum(row.download_bytes for row in rows), whole.download_bytes),
    ):
        if found != stated:
            raise UnreadableError(
                f"The report does not add up: {what} come to {found:,} {label} bytes, "
                f"not {stated:,}."
            )
