"""Host code and data by symbol: components, namespaces and the largest symbols."""

from collections import Counter, defaultdict
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import chain, repeat

from sizetrack.measure.symbols import PREFIX_BYTES, SymbolGroups
from sizetrack.model import names
from sizetrack.model.bundled import Bundle
from sizetrack.model.grouping import batches
from sizetrack.model.report import HOST, OTHER_NAMESPACES, Cell, Namespace, Symbol
from sizetrack.model.signatures import Signatures
from sizetrack.text import clean

_MOST_NAMESPACES = 400
_NAME_BYTES_IN_A_TASK = 2**19
# Less than this is a project's own helper that happens to be named like the library.
_MIN_LIBRARY_BYTES = 4096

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
    others = [index for index in range(len(groups.sizes)) if index not in groups.in_rust]
    runs = batches((groups.examples[index] for index in others), len, _NAME_BYTES_IN_A_TASK)
    classes = chain.from_iterable(
        pool.map(_classify, runs, repeat(None if bundle.known else signatures))
    )
    classified = dict(zip(others, classes, strict=True))

    owners = [bundle.owner] * len(groups.sizes)
    libraries = {index: library for index, (library, _) in classified.items() if library}
    for index in _linked_in(libraries, groups.sizes, called):
        owners[index] = libraries[index]
    installed: dict[str, int] = defaultdict(int)
    download: dict[str, int] = defaultdict(int)
    for owner, size, packed in zip(owners, groups.sizes, groups.download_sizes, strict=True):
        installed[owner] += size
        download[owner] += packed
    namespaces = Counter({(clean(c), bundle.owner, "rust"): n for c, n in groups.crates.items()})
    for index, (_, namespace) in classified.items():
        namespaces[namespace, owners[index], ""] += groups.sizes[index]
    return HostCode(
        [Cell("host", HOST, name, installed[name], download[name]) for name in sorted(installed)],
        [Symbol(name, owners[group], size) for name, group, size in groups.largest],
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


def _classify(examples: list[bytes], signatures: Signatures | None) -> list[tuple[str, str]]:
    """The library, if any, and the namespace of each group."""
    prefixes = [clean(name[:PREFIX_BYTES]) for name in examples]
    libraries = signatures.of_symbols(prefixes) if signatures else [""] * len(prefixes)
    return list(zip(libraries, map(_namespace, prefixes, examples), strict=True))


def _namespace(prefix: str, example: bytes) -> str:
    found = names.namespace(prefix)
    is_cut_short = len(prefix) == PREFIX_BYTES and prefix.endswith(found.removesuffix("::"))
    return names.namespace(clean(example)) if is_cut_short else found


def _linked_in(libraries: dict[int, str], sizes: list[int], called: set[str]) -> list[int]:
    """The groups whose library is really there."""
    found: Counter[str] = Counter()
    for index, library in libraries.items():
        found[library] += sizes[index]
    linked = {name for name, size in found.items() if size >= _MIN_LIBRARY_BYTES} - called
    return [index for index, library in libraries.items() if library in linked]
