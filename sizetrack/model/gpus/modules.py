"""GPU code as the driver sees it: from each source file's fatbin, it picks one image."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from sizetrack.model.archs import UNKNOWN_TARGET, Arch, Gpu
from sizetrack.model.grouping import grouped
from sizetrack.model.report import TRACE_SHARE, UNNAMED_UNIT, Binary, Fatbin, Kernel, Report
from sizetrack.text import shorten

# An image with less of the code than this is a stub too: its kernels only report an error.
STUB_SHARE = 0.05
# Without lists of fatbins, code for a few GPUs cannot be told from stubs unless it is this little.
_COARSE_STUB_SHARE = 0.01
_PTX_TO_NATIVE = 0.3  # about how much machine code a byte of PTX makes
_NAMES_AN_ARCH = re.compile(r"(?<![a-z])(sm_?[0-9]{2,3}|gfx[0-9])")
# CUB puts it into every file, to ask the driver which arch was loaded.
_PROBE = "EmptyKernel"
# So many archs with a like number of one-arch fatbins each are alternatives, as in cuRAND.
_ALTERNATIVE_ARCHS = 3

Way = Literal["native", "ptx", "stub", "none"]


@dataclass(frozen=True)
class Loadable:
    """An image that the driver can pick."""

    arch: Arch
    is_stub: bool = False
    relocatable: bool = False  # the runtime links it, if no linked image suits the GPU
    is_absent: bool = False  # it is the image of a device link that left this file out


class SourceFile(NamedTuple):
    name: str
    key: int = 0  # of its first kernel's name, which outlasts renaming and stripping


@dataclass(frozen=True)
class Module:
    """Source files of one binary and component that offer the same archs."""

    path: str
    component: str
    offers: frozenset[Loadable]
    code: int  # bytes of kernels on the fullest arch
    files: tuple[SourceFile, ...]
    hand_picked: bool = False  # the program decides where it is used
    are_alternatives: bool = False  # it stands for many images of one arch each
    is_partly_unread: bool = False  # it also holds Tile IR, or an image of unknown target

    @cached_property
    def archs(self) -> frozenset[Arch]:
        """Those that it was compiled for."""
        return frozenset(offer.arch for offer in self.offers if not offer.is_absent)

    @cached_property
    def real_archs(self) -> frozenset[Arch]:
        return frozenset(e.arch for e in self.offers if not (e.is_absent or e.is_stub))

    def pick(self, gpu: Gpu) -> Loadable | None:
        usable = (offer for offer in self.offers if offer.arch.runs_on(gpu))
        best = max(usable, key=_preference, default=None)
        return None if best is None or best.is_absent else best

    def way_on(self, gpu: Gpu) -> Way:
        if (offer := self.pick(gpu)) is None:
            return "none"
        if offer.is_stub:
            return "stub"
        return "ptx" if offer.arch.is_ptx else "native"

    def works_on(self, gpu: Gpu) -> bool:
        return self.way_on(gpu) in ("native", "ptx")

    def without(self, is_gone: "IsGone") -> "Module":
        return replace(self, offers=frozenset(c for c in self.offers if not is_gone(self, c)))


IsGone = Callable[[Module, Loadable], bool]


def modules_of(report: Report) -> list[Module]:
    """Without the traces of helper kernels that profilers and runtimes leave in a binary."""
    modules = [module for binary in report.binaries for module in _modules_in(binary)]
    code: Counter[tuple[str, str]] = Counter()
    by_component: Counter[str] = Counter()
    for module in modules:
        code[module.path, module.component] += module.code
        by_component[module.component] += module.code
    return [
        module
        for module in modules
        if module.hand_picked
        or code[module.path, module.component] >= by_component[module.component] * TRACE_SHARE
    ]


def lists_fatbins(binary: Binary) -> bool:
    return binary.fatbins is not None


def _preference(offer: Loadable) -> tuple[object, ...]:
    return not offer.relocatable, offer.arch.preference, offer.arch.name, not offer.is_stub


def _modules_in(binary: Binary) -> Iterator[Module]:
    is_for_one_arch = _NAMES_AN_ARCH.search(binary.path) is not None
    if binary.detail is None or binary.detail.fatbins is None:
        yield from _from_cells(binary, is_for_one_arch)
        return
    kernels = binary.detail.kernels
    with_code = [fatbin for fatbin in binary.detail.fatbins if _first_kernel(fatbin, kernels)]
    for component, fatbins in grouped(with_code, lambda fatbin: fatbin.component).items():
        chosen = _chosen_by_the_program(fatbins)
        if offers := frozenset(offer for fatbin in chosen for offer in _offers(fatbin)):
            name = SourceFile(f"the one-arch images of {binary.name}")
            real = frozenset(offer for offer in offers if not offer.is_stub) or offers
            code = sum(map(_code_of, chosen)) // len(real)
            yield Module(binary.path, component, real, code, (name,), True, are_alternatives=True)
        taken = {*map(id, chosen)}
        alike = defaultdict(list)
        for fatbin, offers in _as_linked([each for each in fatbins if id(each) not in taken]):
            alike[offers, _is_partly_unread(fatbin)].append(fatbin)
        for (offers, unread), members in alike.items():
            files = tuple(_source_of(fatbin, kernels) for fatbin in members)
            facts = sum(map(_code_of, members)), files, is_for_one_arch or unread
            yield Module(binary.path, component, offers, *facts, is_partly_unread=unread)


def _first_kernel(fatbin: Fatbin, kernels: list[Kernel]) -> Kernel | None:
    if not any(Arch.of(image.arch).is_loadable for image in fatbin.images):
        return None
    held = (kernels[index] for index in fatbin.kernels if index < len(kernels))
    return next((kernel for kernel in held if not kernel.family.endswith(_PROBE)), None)


def _source_of(fatbin: Fatbin, kernels: list[Kernel]) -> SourceFile:
    kernel = _first_kernel(fatbin, kernels)
    assert kernel
    name = f"the file of {kernel.family}" if fatbin.unit == UNNAMED_UNIT else fatbin.unit
    return SourceFile(shorten(name, 100), zlib.crc32(kernel.name.encode()))


def _chosen_by_the_program(fatbins: list[Fatbin]) -> list[Fatbin]:
    """Bare images, and sets of fatbins that hold one arch each."""
    single = [f for f in fatbins if len(f.images) == 1 and not (f.loose or f.relocatable)]
    counts = Counter(fatbin.images[0].arch for fatbin in single)
    most = max(counts.values(), default=0)
    archs = {a for a, count in counts.items() if count > max(most / 2, 1) and not Arch.of(a).suffix}
    chosen = [fatbin for fatbin in fatbins if fatbin.loose]
    if len(archs) >= _ALTERNATIVE_ARCHS:
        chosen += [fatbin for fatbin in single if fatbin.images[0].arch in archs]
    return chosen


def _is_partly_unread(fatbin: Fatbin) -> bool:
    return any(i.arch == UNKNOWN_TARGET or Arch.of(i.arch).kind == "tile" for i in fatbin.images)


def _as_linked(fatbins: list[Fatbin]) -> Iterator[tuple[Fatbin, frozenset[Loadable]]]:
    """With `-rdc`, the files of a device link are loaded as one. Each is judged by its part."""
    linked = [fatbin for fatbin in fatbins if not fatbin.relocatable]
    holders = {kernel: index for index, fatbin in enumerate(linked) for kernel in fatbin.kernels}

    def link_of(part: Fatbin) -> int | None:
        counts = Counter(holders[kernel] for kernel in part.kernels if kernel in holders)
        return counts.most_common(1)[0][0] if counts else None

    links = grouped((fatbin for fatbin in fatbins if fatbin.relocatable), link_of)
    yield from ((each, _offers(each)) for index, each in enumerate(linked) if index not in links)
    archs = {offer.arch for link in linked for offer in _offers(link)}
    for index, parts in links.items():
        for part in parts:
            own = _offers(part)
            if not linked:  # a static library
                yield part, own
            elif index is not None:
                yield part, _linked_offers(own, linked[index])
            elif not any(_for_link(own, arch) for arch in archs):
                # It is in no link for want of an image, and not because nothing uses it.
                yield part, _linked_offers(own, max(linked, key=lambda each: len(each.kernels)))


def _linked_offers(own: frozenset[Loadable], link: Fatbin) -> frozenset[Loadable]:
    """nvlink compiles a part's PTX if it must. Only a link for sm_90a takes compute_90a."""
    picks = {offer.arch: _for_link(own, offer.arch) for offer in _offers(link)}
    return frozenset(
        Loadable(arch, bool(found and found.is_stub), is_absent=found is None)
        for arch, found in picks.items()
    ).union(replace(offer, relocatable=True) for offer in own)


def _for_link(own: frozenset[Loadable], arch: Arch) -> Loadable | None:
    usable = (e for e in own if e.arch.runs_on(arch.gpu))
    usable = (e for e in usable if not e.arch.is_ptx or e.arch.suffix in ("", arch.suffix))
    return max(usable, key=_preference, default=None)


def _offers(fatbin: Fatbin) -> frozenset[Loadable]:
    images = [(arch, i) for i in fatbin.images if (arch := Arch.of(i.arch)).is_loadable]

    def fullest(among: Iterable[bool]) -> int:
        return max((i.kernel_bytes for arch, i in images if arch.is_ptx in among), default=0)

    least = {False: fullest([False]) * STUB_SHARE, True: fullest([False, True]) * STUB_SHARE}
    return frozenset(
        Loadable(arch, i.is_empty or i.kernel_bytes < least[arch.is_ptx]) for arch, i in images
    )


def _code_of(fatbin: Fatbin) -> int:
    native = [i.kernel_bytes for i in fatbin.images if not Arch.of(i.arch).is_ptx]
    if any(native):
        return max(native)
    return max(round(max(i.kernel_bytes for i in fatbin.images) * _PTX_TO_NATIVE), 1)


def _from_cells(binary: Binary, hand_picked: bool) -> Iterator[Module]:
    """All of a component's code stands in for one source file."""
    sizes: dict[str, dict[str, int]] = defaultdict(dict)
    for cell in binary.cells:
        if cell.role == "gpu" and Arch.of(cell.arch).is_loadable:
            sizes[cell.component][cell.arch] = cell.expanded_bytes
    for component, archs in sizes.items():
        most = max(archs.values())
        real = (name for name, size in archs.items() if size >= most * _COARSE_STUB_SHARE)
        offers = frozenset(Loadable(Arch.of(name)) for name in real)
        yield Module(binary.path, component, offers, most, (SourceFile(binary.name),), hand_picked)
