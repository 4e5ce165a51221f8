"""What to look for in commits, each with its share of all the bytes that moved."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from sizetrack.explain.outside import Outside
from sizetrack.model.comparison import Cause, Comparison, Row
from sizetrack.model.report import Report, is_library
from sizetrack.sizes import format_delta
from sizetrack.text import natural_key

_OPTIMISING = r"-O[0-3sz]\b|NDEBUG|\bf?lto\b|INTERPROCEDURAL|unroll|fast.math|opt-level|gc-sections"
_DEBUGGING = r"(?<![\w-])-g(?:[0-3]|gdb)?\b|RelWithDebInfo|BUILD_TYPE|\bdebug\s*=|\bstrip\b"
_FLAGS = {
    "gpu_compression": ("fatbin compression", r"compress|Xfatbin"),
    "gpu_debug_info": ("GPU debug flags", r"lineinfo|line-info|device-debug|(?<![\w-])(?-i:-G)\b"),
    "debug_info": ("debug flags or stripping", _DEBUGGING),
    "symbol_tables": ("stripping or visibility", r"strip|visibility|(?<![\w-])-s\b"),
    "padding": ("page size or patchelf", r"page-size|patchelf"),
    "archive_compression": ("the archive's compression", r"compress(ion)?.?level|ZIP_[A-Z]+"),
    "duplicate_files": ("links or copies", r"symlink|SOVERSION|copy_?(file|tree)"),
    "gpu_code": ("optimisation", _OPTIMISING),
    "host_code": ("optimisation", _OPTIMISING),
}
# How much of a cause each kind of trace is taken to speak for.
_WEAK, _WITHOUT_BYTES = 0.3, 0.1
_LEAST_WEIGHT, _MOST_CLUES = 0.005, 150
_COMMON = frozenset(
    {"void", "std", "main", "lib", "int", "operator", "anonymous", "global", "detail"}
)


@dataclass(frozen=True)
class Clue:
    """A `file` is a name without its suffixes, a `word` an identifier, and a `flag` a pattern."""

    kind: Literal["file", "word", "flag"]
    key: str
    name: str
    weight: float
    moved: str  # what became of it, in a few words


def clues_in(comparison: Comparison, old: Report, new: Report) -> list[Clue]:
    whole = sum(abs(cause.delta(comparison.size)) for cause in comparison.causes) or 1
    alike = defaultdict(list)
    for cause in comparison.causes:
        weight = abs(cause.delta(comparison.size)) / whole
        for clue in _of_cause(cause, weight, format_delta(cause.delta(comparison.size))):
            alike[clue.kind, clue.key].append(clue)
    for clue in _of_facts(old, new):
        alike[clue.kind, clue.key].append(clue)
    clues = [replace(same[0], weight=sum(c.weight for c in same)) for same in alike.values()]
    clues = [clue for clue in clues if clue.key and clue.weight >= _LEAST_WEIGHT]
    return sorted(clues, key=lambda clue: -clue.weight)[:_MOST_CLUES]


def stem_of(path: str) -> str:
    """nvcc spells `flash-fwd.sm80.cu` as `flash_fwd_sm80` in some places."""
    name = re.sub(r"(\.(cpython-[^.]+|abi3|so|[0-9]+))+$|\.\w{1,8}$", "", path.rpartition("/")[2])
    return re.sub(r"\W", "_", name)


def _of_cause(cause: Cause, weight: float, delta: str) -> Iterator[Clue]:
    moved = f"{cause.label}, {delta}"
    if cause.kind.startswith("arch_"):
        yield Clue("flag", _arch_pattern(cause.subject), cause.subject, weight, moved)
        return
    if cause.kind in _FLAGS:
        name, pattern = _FLAGS[cause.kind]
        share = _WEAK if cause.kind.endswith("_code") else 1
        yield Clue("flag", pattern, name, weight * share, moved)
    if cause.kind.startswith(("component_", "dependency_", "gpu_code", "host_code")) and (
        cause.subject and is_library(cause.subject)
    ):
        yield Clue("flag", re.escape(cause.subject), cause.subject, weight, moved)
    if cause.kind not in _FLAGS or cause.kind.endswith("_code"):
        for table in cause.evidence:
            for row in table.rows:
                yield from _of_row(table.kind, row, weight * min(abs(row.share or 0), 1), cause)


def _of_row(table: str, row: Row, weight: float, cause: Cause) -> Iterator[Clue]:
    moved, name = format_delta(row.delta), row.name.rpartition("/")[2]
    if table == "units":
        yield Clue("file", re.sub(r"\W", "_", row.name), row.name, weight, moved)
    elif table in ("files", "binaries"):
        is_whole = table == "files" or cause.kind.startswith("file_")
        yield Clue("file", stem_of(name), name, weight * (1 if is_whole else _WEAK), moved)
        if cause.kind.startswith("file_") and (stem := name.partition(".")[0].removeprefix("lib")):
            yield Clue("flag", rf"(?<![a-z]){re.escape(stem)}(?![a-z])", name, weight, moved)
    elif table in ("kernel_families", "symbols", "namespaces"):
        word, share = _identifier(row.name), _WEAK if table == "namespaces" else 1
        yield Clue("word", word, word, weight * share, moved)


def _identifier(name: str) -> str:
    """`add` in `void at::(anonymous namespace)::add<int>(int)`."""
    qualified = re.split(r"[<(]", re.sub(r"\(anonymous[^)]*\)", "", name))[0]
    word = "".join(re.findall(r"[A-Za-z_]\w{2,}", qualified)[-1:])
    return "" if word in _COMMON else word


def _of_facts(old: Report, new: Report) -> Iterator[Clue]:
    before, after = Outside(old).dependencies, Outside(new).dependencies
    for name in sorted(before.keys() | after.keys()):
        if before.get(name) != after.get(name):
            pattern = "[-_.]".join(map(re.escape, name.split("-")))
            yield Clue("flag", rf"\b{pattern}\b", name, _WITHOUT_BYTES, "a dependency that changed")
    was, now = _toolkit(old), _toolkit(new)
    if was and now and was != now:
        pattern = re.escape(now).replace(r"\.", r"[._-]?")
        yield Clue("flag", rf"cu(da)?\D{{0,20}}{pattern}", f"CUDA {now}", _WEAK, "the new toolkit")


def _toolkit(report: Report) -> str:
    """As the build names it, or else the newest that compiled its own GPU code."""
    own = (b for b in report.binaries if not b.facts.bundled)
    versions = (version for binary in own for version in binary.facts.cuda_versions)
    return report.facts.cuda or max(versions, key=natural_key, default="")


def _arch_pattern(arch: str) -> str:
    """`sm_90a` is also `9.0a` in a list, or `90a-real`; `compute_90` is also `9.0+PTX`."""
    match = re.fullmatch(r"(sm|compute|lto)_([0-9]+)([0-9])([af]?)", arch)
    if not match:
        return re.escape(arch)
    number = rf"(?<![0-9.]){match[2]}\.?{match[3]}{match[4]}(?![0-9af]|\.[0-9])"
    return rf"{number}|\+PTX" if match[1] == "compute" else number
