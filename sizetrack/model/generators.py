"""The support code that a generator of bindings puts into each module that it makes."""

import re
from collections import Counter

from sizetrack.model.report import Binary, Detail

CYTHON, PYBIND11, NANOBIND, PYO3, CGO = "Cython", "pybind11", "nanobind", "PyO3", "cgo"
GENERATOR = "generator"  # the kind of a trace that one of them leaves
MEMORYVIEWS = "Cython's memoryview code"
MARKERS = {CYTHON: b"cython_runtime", MEMORYVIEWS: b"<MemoryView of %r"}

# Cython names a module's own functions, types and constants `__pyx_pf_` and the like.
_CYTHON_SYMBOL = re.compile(
    r"(_ZL[0-9]+)?_?(__Pyx_|__pyx_(\w*15View_dot_MemoryView"
    r"|(?!\w*?_[0-9]|[kn]p?_|pymod|mstate)))"
)
_MEMORYVIEW_SYMBOL = re.compile(r"__pyx_memoryview_")
_MEMORYVIEW_BYTES = 10_000
# By a namespace's name and language.
_NAMESPACES = {
    ("pybind11::", ""): PYBIND11,
    ("nanobind::", ""): NANOBIND,
    ("pyo3", "rust"): PYO3,
    ("runtime", "go"): CGO,
}


def is_cython_support(symbol: str) -> bool:
    return _CYTHON_SYMBOL.match(symbol) is not None


def support_code(binary: Binary) -> Counter[str]:
    """Bytes by generator, as far as symbols show them."""
    detail = binary.detail or Detail()
    sizes = Counter({CYTHON: sum(s.bytes for s in detail.symbols if is_cython_support(s.name))})
    for each in detail.namespaces:
        generator = _NAMESPACES.get((each.name, each.language), "")
        if generator and (generator != CGO or ".so" in binary.name or binary.facts.soname):
            sizes[generator] += each.bytes
    return +sizes


def has_memoryviews(binary: Binary) -> bool:
    """Cython's code for them, and not only its calls into a shared module."""
    detail = binary.detail or Detail()
    code = sum(s.bytes for s in detail.symbols if _MEMORYVIEW_SYMBOL.search(s.name))
    return code >= _MEMORYVIEW_BYTES or any(t.name == MEMORYVIEWS for t in detail.traces or ())


def uses_pybind11(binary: Binary) -> bool:
    traces = (binary.detail and binary.detail.traces) or ()
    return PYBIND11 in support_code(binary) or any(t.name == f"{PYBIND11}::" for t in traces)
