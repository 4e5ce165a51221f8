"""What each file of a build is: by its path, and by the files beside it."""

import re
from collections.abc import Iterable
from functools import cached_property

from sizetrack.model.paths import python_of
from sizetrack.model.purposes import ARCHIVES, DATA, DEBUG_FILES, OTHER_PYTHONS, purpose_of
from sizetrack.model.report import Binary, File, Report

EXTENSIONS = "extension modules"

_WHEEL_PYTHON = re.compile(r"-cp3[0-9]+-(cp3[0-9]+t?)[a-z]*-[^-]+(-[^-]+)?\.whl$")


def suffix_of(path: str) -> str:
    stem, _, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if stem else ""


class FileTypes:
    """The types of one build's files."""

    def __init__(self, report: Report) -> None:
        self._report = report
        tagged = _WHEEL_PYTHON.search(report.filename)
        self._python = tagged[1] if tagged else ""

    def of(self, file: File) -> str:
        """Empty for libraries, programs, Python's sources and whatever is unknown."""
        purpose = purpose_of(file.path)[0]
        if purpose == DATA and suffix_of(file.path) == "pdb" and self._has_its_binary(file.path):
            return DEBUG_FILES
        if not isinstance(file, Binary):
            return f".{suffix_of(file.path)} {DATA}" if purpose == DATA else purpose
        if file.format == "ar":
            return ARCHIVES
        if self._python and python_of(file.path) not in ("", self._python):
            return OTHER_PYTHONS
        return "" if purpose == DATA or file.format == "fatbin" else purpose

    def are_generated(self, sources: Iterable[File]) -> bool:
        """Nearly all their bytes lie beside a Cython source or an extension of the same name."""
        sources = list(sources)
        generated = sum(file.bytes for file in sources if _stem(file.path) in self._compiled)
        return generated >= 0.9 * sum(file.bytes for file in sources)

    def _has_its_binary(self, path: str) -> bool:
        return not self._homes_of_symbols.isdisjoint(_stem(path).rpartition("/")[::2])

    @cached_property
    def _homes_of_symbols(self) -> set[str]:
        """The folders and the names of its Windows binaries."""
        paths = (b.path for b in self._report.binaries if b.name.endswith((".pyd", ".dll", ".exe")))
        return {part for path in paths for part in _stem(path).rpartition("/")[::2]}

    @cached_property
    def _compiled(self) -> set[str]:
        cython = (file for file in self._report.files or () if file.path.endswith(".pyx"))
        return {_stem(file.path) for file in (*cython, *self._report.binaries)}


def _stem(path: str) -> str:
    folder, _, name = path.rpartition("/")
    return f"{folder}/{name.partition('.')[0]}"
