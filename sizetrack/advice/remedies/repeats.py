"""Code that several binaries of one build each hold."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator

from sizetrack.advice.options import Anatomy, Harm, Option, Suggestion
from sizetrack.advice.portions import Effect, Portion
from sizetrack.model.code_index import CodeIndex
from sizetrack.model.generators import has_memoryviews
from sizetrack.model.paths import python_of
from sizetrack.model.report import Binary, Detail
from sizetrack.model.siblings import find_families
from sizetrack.text import count_of, join_words

Pieces = Callable[[Binary], Iterable[tuple[Hashable, int]]]  # what each is, and its bytes

_LEAST_BYTES = 2**14


def share_host_code(build: Anatomy) -> Iterator[Option]:
    """Siblings are alternatives, of which one is loaded, so they are meant to repeat."""
    code = CodeIndex()
    siblings = find_families(build.own_binaries, code)
    binaries = [b for b in build.own_binaries if b.path not in siblings]
    repeated = _repeated(binaries, lambda b: ((row, row[1]) for row in _host_code(b, code)))
    if len(repeated) > 1:
        yield Option(
            "share_code",
            "",
            _without(build, repeated, ("host", "debug", "symtab")),
            Harm.WORK,
            f"Move the code that {_named(repeated)} repeat into one shared library.",
            "Build their common objects or static library as a shared library, and link each "
            "of them against it, with an rpath of $ORIGIN.",
            "They then share its global state, and calls into it are not inlined.",
            estimate=True,
        )


def try_cython_utility(build: Anatomy) -> Iterator[Suggestion]:
    """Most of what would go has no name of its own: helpers, strings and relocations."""
    if (count := len({b.digest for b in build.own_binaries if has_memoryviews(b)})) > 1:
        yield Suggestion(
            "share_cython_utility",
            f"Ship Cython's support code for memoryviews once, instead of {count} times.",
            "With Cython 3.1 or later, generate a shared module and build it as an extension:\n"
            "cython --generate-shared PACKAGE/_cyutility.c\n"
            "Then compile every module with:\n"
            "cython --shared PACKAGE._cyutility",
            "Every module then imports that one, so it must be in the wheel.",
        )


def share_gpu_code(build: Anatomy) -> Iterator[Option]:
    def fatbins(binary: Binary) -> Iterator[tuple[Hashable, int]]:
        detail = binary.detail or Detail()
        for fatbin in detail.fatbins or ():
            kernels = frozenset(detail.kernels[index].name for index in fatbin.kernels)
            images = tuple((each.arch, each.expanded_bytes) for each in fatbin.images)
            if kernels:
                yield (kernels, images), sum(each.bytes for each in fatbin.images)

    if len(repeated := _repeated(build.own_binaries, fatbins)) > 1:
        yield Option(
            "share_gpu_code",
            "",
            _without(build, repeated, ("gpu",)),
            Harm.WORK,
            f"Ship the GPU code that {_named(repeated)} repeat once.",
            "Compile those CUDA sources into one shared library, and link each of them against it.",
            "The code that launches those kernels must move with them.",
        )


def _host_code(binary: Binary, code: CodeIndex) -> Iterator[tuple[str, int]]:
    symbols = (binary.detail or Detail()).symbols
    return ((s.name, s.bytes) for s in symbols if s.name in code.names(binary))


def _repeated(binaries: list[Binary], pieces: Pieces) -> dict[str, tuple[Binary, int]]:
    """Each holder of a repeated piece, with the bytes that it would lose. The first keeps them.

    Identical files and twins have remedies of their own. Another Python loads other modules.
    """
    distinct = {(b.facts.code_digest or b.digest, b.facts.data_digest): b for b in binaries}
    first: dict[Hashable, Binary] = {}
    spare: Counter[str] = Counter()
    for binary in sorted(distinct.values(), key=lambda binary: binary.path):
        for piece, size in pieces(binary):
            keeper = first.setdefault((python_of(binary.path), piece), binary)
            if keeper is not binary:
                spare.update({binary.path: size, keeper.path: 0})
    if spare.total() < _LEAST_BYTES:
        return {}
    return {b.path: (b, spare[b.path]) for b in distinct.values() if b.path in spare}


def _without(
    build: Anatomy, repeated: dict[str, tuple[Binary, int]], roles: tuple[str, ...]
) -> Effect:
    """Bytes of the first role go, and take the same share of the others along."""
    effect: dict[Portion, tuple[float, float]] = {}
    for binary, spare in repeated.values():
        portions = [each for each in build.portions_in(binary) if each.role in roles]
        whole = sum(each.sizes.installed for each in portions if each.role == roles[0])
        left = max(1 - spare / max(whole, 1), 0)
        effect |= dict.fromkeys(portions, (left, left))
    return effect


def _named(repeated: dict[str, tuple[Binary, int]]) -> str:
    names = sorted({binary.name for binary, _ in repeated.values()})
    return (
        join_words(names)
        if len(names) == len(repeated) <= 3
        else count_of(len(repeated), "binary", "binaries")
    )
