"""What a file is, as far as its path tells."""

import re
from collections.abc import Iterable
from functools import cached_property

from sizetrack.model.paths import python_of
from sizetrack.model.report import Binary, File, Report

GENERATED = "generated sources"
SOURCES = "C and C++ sources"
ARCHIVES = "static archives"
OTHER_PYTHONS = "extensions for other Pythons"
TESTS = "tests"
HEADERS = "headers"
BYTECODE = "bytecode files"

_BY_SUFFIX = {
    SOURCES: "c cc cpp cxx cu",
    HEADERS: "h hh hpp hxx cuh inl inc ipp tcc",
    BYTECODE: "pyc pyo",
    ARCHIVES: "a lib rlib",
    "debug symbol files": "pdb debug dwp dwo",
    "type stubs": "pyi",
    "web assets": "js mjs css map html woff woff2 ttf wasm",
}
_DATA_SUFFIXES = (
    "npy npz h5 hdf5 mat nc fits pkl pickle pt pth onnx pb tflite safetensors bin dat db sqlite "
    "csv tsv json xml yaml yml parquet arrow png jpg jpeg gif tif tiff svg wav mp3 mp4 "
    "gz bz2 xz zst zip jar bc ptx metallib spv mo qm pdf ipynb"
)
_TYPES = {suffix: name for name, suffixes in _BY_SUFFIX.items() for suffix in suffixes.split()}
_TYPES |= {suffix: f".{suffix} data files" for suffix in _DATA_SUFFIXES.split()}
_IN_TESTS = re.compile(r"(^|/)(tests?|unittests?|testdata|test_data)/|(^|/)test_[^/]*$")
_WHEEL_PYTHON = re.compile(r"-cp3[0-9]+-(cp3[0-9]+t?)[a-z]*-[^-]+(-[^-]+)?\.whl$")


def suffix_of(path: str) -> str:
    stem, _, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if stem else ""


def is_in_tests(path: str) -> bool:
    return _IN_TESTS.search(path) is not None


class FileTypes:
    """The types of one build's files."""

    def __init__(self, report: Report) -> None:
        self._report = report
        tagged = _WHEEL_PYTHON.search(report.filename)
        self._python = tagged[1] if tagged else ""

    def of(self, file: File) -> str:
        """Empty for libraries, programs, Python's sources and whatever is unknown."""
        if isinstance(file, Binary):
            if file.format == "ar":
                return ARCHIVES
            if self._python and python_of(file.path) not in ("", self._python):
                return OTHER_PYTHONS
            return TESTS if is_in_tests(file.path) else ""
        by_suffix = _TYPES.get(suffix_of(file.path), "")
        return by_suffix or (TESTS if is_in_tests(file.path) else "")

    def are_generated(self, sources: Iterable[File]) -> bool:
        """Nearly all their bytes lie beside a Cython source or an extension of the same name."""
        sources = list(sources)
        generated = sum(file.bytes for file in sources if _stem(file.path) in self._compiled)
        return generated >= 0.9 * sum(file.bytes for file in sources)

    @cached_property
    def _compiled(self) -> set[str]:
        cython = (file for file in self._report.files or () if file.path.endswith(".pyx"))
        return {_stem(file.path) for file in (*cython, *self._report.binaries)}


def _stem(path: str) -> str:
    folder, _, name = path.rpartition("/")
    return f"{folder}/{name.partition('.')[0]}"
