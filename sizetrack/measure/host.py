"""Host code and data by symbol: components, namespaces and the largest symbols."""

from collections import Counter, defaultdict
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import chain, count, repeat

import numpy as np
from msgspec import structs

from sizetrack.measure.symbols import PREFIX_BYTES, SymbolGroups
from sizetrack.model import names
from sizetrack.model.bundled import Bundle
from sizetrack.model.grouping import chunks
from sizetrack.model.report import HOST, OTHER_NAMESPACES, Cell, Namespace, Size, Symbol, sum_sizes
from sizetrack.model.signatures import Signatures
from sizetrack.text import clean

_MOST_NAMESPACES = 400
_GROUPS_IN_A_TASK = 2500
# Less than this is a project's own helper that happens to be named like the library.
_MIN_LIBRARY_BYTES = 4096

Origin = tuple[str, str]  # of a group of symbols: its library, if any, and its namespace
_IN_RUST: Origin = ("", "")  # which is counted by crate
NamespaceSizes = Counter[tuple[str, str, str]]  # by name, component and language


@dataclass(frozen=True)
class HostCode:
    cells: list[Cell]
    symbols: list[Symbol]
    namespaces: NamespaceSizes


def attribute_symbols(
    groups: SymbolGroups, bundle: Bundle, called: set[str], signatures: Signatures, pool: Executor
) -> HostCode:
    """Libraries that are `called` are not linked in, whatever is named like them."""
    runs = chunks(groups.examples, _GROUPS_IN_A_TASK)
    origins = list(
        chain.from_iterable(pool.map(_origins, runs, repeat(None if bundle.known else signatures)))
    )
    for index in groups.in_rust:
        origins[index] = _IN_RUST
    installed, download = _sums_by(origins, groups.sizes, groups.download_sizes)
    linked_in = _libraries_in(installed) - called
    owners = {each: each[0] if each[0] in linked_in else bundle.owner for each in installed}

    sizes = sum_sizes((owners[each], Size(installed[each], download[each])) for each in installed)
    namespaces = Counter({(clean(c), bundle.owner, "rust"): n for c, n in groups.crates.items()})
    for origin, size in installed.items():
        if origin != _IN_RUST:
            namespaces[origin[1], owners[origin], ""] += size
    return HostCode(
        [Cell("host", HOST, name, *structs.astuple(sizes[name])) for name in sorted(sizes)],
        [Symbol(name, owners[origins[group]], size) for name, group, size in groups.largest],
        namespaces,
    )


def list_namespaces(
    host: HostCode, go_modules: Counter[str], owner: str
) -> tuple[list[Namespace], int]:
    """The largest, and the size up to which one may be unlisted."""
    sizes = host.namespaces.copy()
    sizes[names.GLOBAL, owner, ""] -= go_modules.total()  # where Go's symbols, if any, were counted
    sizes.update({(module, owner, "go"): size for module, size in go_modules.items()})
    ranked = sorted((+sizes).items(), key=lambda item: (-item[1], item[0]))
    listed, unlisted = ranked[:_MOST_NAMESPACES], ranked[_MOST_NAMESPACES:]
    rest: NamespaceSizes = Counter()
    for (_, component, _), size in unlisted:
        rest[OTHER_NAMESPACES, component, ""] += size
    namespaces = [
        Namespace(name, component, size, language)
        for (name, component, language), size in (*listed, *sorted(rest.items()))
    ]
    return namespaces, unlisted[0][1] if unlisted else 0


def _origins(examples: list[bytes], signatures: Signatures | None) -> list[Origin]:
    """Equal origins are one object, so that few are sent back."""
    prefixes = [clean(name[:PREFIX_BYTES]) for name in examples]
    libraries = signatures.of_symbols(prefixes) if signatures else [""] * len(prefixes)
    origins = zip(libraries, map(_namespace, prefixes, examples), strict=True)
    seen: dict[Origin, Origin] = {}
    return [seen.setdefault(origin, origin) for origin in origins]


def _namespace(prefix: str, example: bytes) -> str:
    found = names.namespace(prefix)
    is_cut_short = len(prefix) == PREFIX_BYTES and prefix.endswith(found.removesuffix("::"))
    return names.namespace(clean(example)) if is_cut_short else found


def _sums_by(origins: list[Origin], *columns: list[int]) -> list[dict[Origin, int]]:
    numbers: dict[Origin, int] = defaultdict(count().__next__)
    rows = np.fromiter(map(numbers.__getitem__, origins), np.int64)
    sums = (np.bincount(rows, column).astype(np.int64).tolist() for column in columns)
    return [dict(zip(numbers, each, strict=True)) for each in sums]


def _libraries_in(sizes: dict[Origin, int]) -> set[str]:
    """Those that are really there."""
    found: Counter[str] = Counter()
    for (library, _), size in sizes.items():
        found[library] += size
    return {name for name, size in found.items() if name and size >= _MIN_LIBRARY_BYTES}
