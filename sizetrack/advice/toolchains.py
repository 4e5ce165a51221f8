"""What built a wheel and its binaries, and the lines that each toolchain takes.

Lines are given as "In FILE:" and then the text to add to it.
"""

import json
import re
from collections.abc import Iterable, Sequence

from sizetrack.model.paths import is_extension
from sizetrack.model.report import Binary, Detail, Report

RUST, GO, MSVC, C = "Rust", "Go", "MSVC", "C"

_BACKENDS = {
    "setuptools": "setuptools|bdist_wheel",
    "scikit-build-core": "scikit-build-core",
    "CMake": "skbuild|py-build-cmake",
    "meson": "meson",
    "maturin": "maturin|pyo3-pack",
    "hatch": "hatch",
    "poetry": "poetry",
    "pdm": "pdm",
    "uv": r"uv\b",
}
# The table and key of pyproject.toml that take globs for the files to leave out.
_EXCLUDES = {
    "scikit-build-core": "[tool.scikit-build.wheel]\nexclude",
    "maturin": "[tool.maturin]\nexclude",
    "hatch": "[tool.hatch.build.targets.wheel]\nexclude",
    "poetry": "[tool.poetry]\nexclude",
    "pdm": "[tool.pdm.build]\nexcludes",
    "uv": "[tool.uv.build-backend]\nwheel-exclude",
}
_MOST_GLOBS = 12
_MINGW = {".eh_frame", ".xdata", ".CRT"}  # sections that MSVC merges into others


def backend_of(report: Report) -> str:
    """Empty if the wheel names none that is known."""
    named = report.facts.generator.lower()
    return next((name for name, start in _BACKENDS.items() if re.match(start, named)), "")


def language_of(binary: Binary, backend: str) -> str:
    """Of most of its code. C stands for C++ and Cython too."""
    detail = binary.detail or Detail()
    if any(n.language == "go" for n in detail.namespaces) or any(
        name.endswith(("gopclntab", "go.buildinfo")) for name in binary.sections
    ):
        return GO
    rust = sum(n.bytes for n in detail.namespaces if n.language == "rust")
    if binary.facts.stripped:
        crates = [trace for trace in detail.traces or () if trace.kind == "rust"]
        is_rust = bool(crates) or any(name.startswith("rustc") for name in binary.facts.compilers)
    else:
        is_rust = rust * 4 > sum(n.bytes for n in detail.namespaces)
    if is_rust or (backend == "maturin" and not binary.facts.bundled):
        return RUST
    is_gnu = any("GCC" in name for name in binary.facts.compilers) or not _MINGW.isdisjoint(
        binary.sections
    )
    return MSVC if binary.format == "pe" and not is_gnu else C


def excluding(backend: str, folders: Sequence[str], names: Sequence[str]) -> str:
    """`folders` are paths that end in a slash, and `names` globs for a file's name."""
    more = len(folders[_MOST_GLOBS:]) + len(names[_MOST_GLOBS:])
    lines = _excluding(backend, folders[:_MOST_GLOBS], names[:_MOST_GLOBS])
    return f"{lines}\n# and {more:,} more" if more else lines


def _excluding(backend: str, folders: Sequence[str], names: Sequence[str]) -> str:
    # Most backends match from the project's root, where a package may lie under src/.
    globs = [*(f"**/{folder}**" for folder in folders), *(f"**/{name}" for name in names)]
    if backend in _EXCLUDES:
        return f"In pyproject.toml:\n{_EXCLUDES[backend]} = {_listed(globs)}"
    if backend == "meson" and not names:  # meson-python's own setting skips install_subdir()
        inside = [folder.partition("/")[2].rstrip("/") for folder in folders]
        return f"In meson.build, in the package's install_subdir():\nexclude_directories: {inside},"
    if backend == "meson":
        return (
            f"Take them out of install_sources(), or list them in exclude_files: {', '.join(globs)}"
        )
    if backend != "setuptools":
        return f"Do not install them into the package: {', '.join(globs)}"
    packages = [folder[:-1].replace("/", ".") + end for folder in folders for end in ("", ".*")]
    inner = (folder.split("/")[-2] for folder in folders)
    data = [*(f"{start}{name}/*" for name in inner for start in ("", "*/")), *names]
    lines = f'[tool.setuptools.exclude-package-data]\n"*" = {_listed(data)}'
    if packages:
        lines += f"\n[tool.setuptools.packages.find]\nexclude = {_listed(packages)}"
    return f"In pyproject.toml:\n{lines}"


def stripping(binary: Binary, backend: str) -> str:
    language = language_of(binary, backend)
    if binary.format == "ar":
        return "Run strip --strip-debug on each static archive."
    if binary.facts.bundled and binary.format == "elf":
        return "Build what is bundled in release mode, or run auditwheel repair --strip."
    if language == RUST:
        return "In Cargo.toml:\n[profile.release]\nstrip = true\ndebug = false"
    if language == GO:
        return 'Build it with:\ngo build -ldflags="-s -w"'
    if language == MSVC:
        return "Compile without /Z7, and link without /DEBUG."
    if backend == "scikit-build-core":
        lines = 'cmake.build-type = "Release"\ninstall.strip = true'
        return f"In pyproject.toml:\n[tool.scikit-build]\n{lines}"
    return _with_flags(
        binary, backend, ["-g0"], ["-Wl,-x,-S" if binary.format == "macho" else "-s"]
    )


def optimising(binary: Binary, backend: str) -> str:
    """For size. Empty where the toolchain has no such setting."""
    language = language_of(binary, backend)
    if language == RUST:
        lines = 'lto = "fat"\ncodegen-units = 1\nopt-level = "s"'
        return f"In Cargo.toml:\n[profile.release]\n{lines}"
    if language == GO:
        return ""
    if language == MSVC:
        return _with_flags(
            binary, backend, ["/O1", "/GL", "/Gw"], ["/LTCG", "/OPT:REF", "/OPT:ICF"]
        )
    flags = ["-Os", "-flto", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections"]
    unused = "-Wl,-dead_strip" if binary.format == "macho" else "-Wl,--gc-sections"
    return _with_flags(binary, backend, flags, ["-flto", unused])


def _with_flags(binary: Binary, backend: str, to_compile: list[str], to_link: list[str]) -> str:
    compiling, linking = " ".join(to_compile), " ".join(to_link)
    if backend in ("scikit-build-core", "CMake"):
        lines = f"add_compile_options({compiling})\nadd_link_options({linking})"
        return f"In CMakeLists.txt, before the targets:\n{lines}"
    if backend == "meson":
        return (
            "In meson.build, before the targets:\n"
            f"add_project_arguments({to_compile}, language: ['c', 'cpp'])\n"
            f"add_project_link_arguments({to_link}, language: ['c', 'cpp'])"
        )
    if backend == "setuptools" and is_extension(binary.path):
        lines = f"extra_compile_args={_listed(to_compile)},\nextra_link_args={_listed(to_link)},"
        return f"In setup.py, in each Extension:\n{lines}"
    return f"Compile with {compiling} and link with {linking}."


def _listed(texts: Iterable[str]) -> str:
    return json.dumps(list(dict.fromkeys(texts)), ensure_ascii=False)
