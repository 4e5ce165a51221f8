"""GPU code as the driver sees it: for each fatbin, it picks one image."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from sizetrack.model.archs import Arch
from sizetrack.model.report import TRACE_SHARE, Binary, Fatbin, Report

# An image with less of the code than this is a stub: its kernels' bodies were compiled out.
_STUB_SHARE = 0.05
# Without lists of fatbins, code for a few GPUs cannot be told from stubs unless it is this little.
_COARSE_STUB_SHARE = 0.01
_PTX_TO_NATIVE = 0.3  # about how much machine code a byte of PTX makes
_NAMES_AN_ARCH = re.compile(r"(?<![a-z])(sm_?[0-9]{2,3}|gfx[0-9])")

Gpu = int | str  # NVIDIA's compute capability, or AMD's arch
Way = Literal["native", "ptx", "stub", "none"]


@dataclass(frozen=True)
class Loadable:
    """An image that the driver can pick."""

    arch: Arch
    is_stub: bool = False
    relocatable: bool = False

    def runs_on(self, gpu: Gpu) -> bool:
        return self.arch.runs_on(gpu) if isinstance(gpu, int) else self.arch.name == gpu


@dataclass(frozen=True)
class Module:
    """Fatbins of one binary and component that offer the same archs."""

    path: str
    component: str
    offers: frozenset[Loadable]
    code: int  # bytes of kernels on the fullest arch
    units: tuple[str, ...]  # one for each fatbin
    hand_picked: bool = False  # the program uses it on certain GPUs only
    # If it begins later than other code does, the GPUs at which any other code begins.
    successors: frozenset[int] = frozenset()

    @cached_property
    def span(self) -> tuple[int, int]:
        """The oldest and the newest GPU that it has real code for."""
        numbers = [arch.number for arch in self._real] or [0]
        return min(numbers), max(numbers)

    def pick(self, gpu: Gpu) -> Loadable | None:
        """Native code before PTX, and the highest of either."""
        usable = [offer for offer in self.offers if offer.runs_on(gpu)]
        return max(
            usable, key=lambda c: (not c.arch.is_ptx, c.arch.number, c.arch.suffix), default=None
        )

    def way_on(self, gpu: Gpu) -> Way:
        if (offer := self.pick(gpu)) is None:
            return "none"
        if offer.is_stub:
            return "stub"
        return "ptx" if offer.arch.is_ptx else "native"

    def is_meant_for(self, gpu: Gpu) -> bool:
        """Not if it was written for newer GPUs, for specific ones, or for another vendor's."""
        real = self._real
        if self.hand_picked or not any(bool(arch.kind) == isinstance(gpu, int) for arch in real):
            return False
        if not isinstance(gpu, int):
            return len(real) > 1
        oldest, newest = self.span
        stops_by_itself = any(c.is_stub and c.arch.number > newest for c in self.offers)
        is_specific = stops_by_itself or all(arch.suffix for arch in real)
        # Late to begin, and followed by other code: kernels are chosen by generation. A file that
        # merely stops early has neither sign.
        last = max((arch.number for arch in real if arch.number < gpu), default=gpu)
        is_replaced = any(last < start <= gpu for start in self.successors)
        return gpu >= oldest and not (is_specific or is_replaced)

    def without(self, is_gone: "IsGone") -> "Module":
        return replace(self, offers=frozenset(c for c in self.offers if not is_gone(self, c)))

    @cached_property
    def _real(self) -> list[Arch]:
        return [offer.arch for offer in self.offers if not offer.is_stub]


IsGone = Callable[[Module, Loadable], bool]


def modules_of(report: Report) -> list[Module]:
    """Without the traces of helper kernels that profilers and runtimes leave in a binary."""
    modules = [module for binary in report.binaries for module in _modules_in(binary)]
    code: dict[tuple[str, str], int] = defaultdict(int)
    by_component: dict[str, int] = defaultdict(int)
    for module in modules:
        code[module.path, module.component] += module.code
        by_component[module.component] += module.code
    main = [
        module
        for module in modules
        if module.hand_picked
        or code[module.path, module.component] >= by_component[module.component] * TRACE_SHARE
    ]
    starts = defaultdict(set)
    for module in main:
        if not module.hand_picked:
            starts[module.component].add(module.span[0])
    return [
        replace(module, successors=frozenset(starts[module.component]))
        if module.span[0] > min(starts[module.component], default=0)
        else module
        for module in main
    ]


def lists_fatbins(binary: Binary) -> bool:
    return binary.detail is not None and binary.detail.fatbins is not None


def _modules_in(binary: Binary) -> Iterator[Module]:
    by_name = _NAMES_AN_ARCH.search(binary.path) is not None
    if binary.detail is None or binary.detail.fatbins is None:
        yield from _from_cells(binary, by_name)
        return
    fatbins = [fatbin for fatbin in binary.detail.fatbins if fatbin.kernels]
    linked = {fatbin.component for fatbin in fatbins if not fatbin.relocatable}
    # For a GPU that the linked image lacks, the runtime links the relocatable PTX.
    spare_ptx: dict[str, frozenset[Loadable]] = {}
    alike = defaultdict(list)
    for fatbin in fatbins:
        if fatbin.relocatable and fatbin.component in linked:
            ptx = (Arch.of(image.arch) for image in fatbin.images)
            found = frozenset(Loadable(arch, relocatable=True) for arch in ptx if arch.is_ptx)
            spare_ptx[fatbin.component] = spare_ptx.get(fatbin.component, found) & found
        else:
            alike[fatbin.component, _offers(fatbin), fatbin.loose].append(fatbin)
    for (component, offers, loose), members in alike.items():
        if offers:
            offers |= spare_ptx.get(component, frozenset())
            units = tuple(fatbin.unit for fatbin in members)
            code = sum(map(_code_of, members))
            yield Module(binary.path, component, offers, code, units, loose or by_name)


def _is_loaded(name: str) -> bool:
    arch = Arch.of(name)
    return arch.has_known_gpus and arch.kind != "lto"


def _offers(fatbin: Fatbin) -> frozenset[Loadable]:
    images = [(Arch.of(i.arch), i.kernel_bytes) for i in fatbin.images if _is_loaded(i.arch)]
    fullest: dict[bool, int] = defaultdict(int)
    for arch, size in images:
        fullest[arch.is_ptx] = max(fullest[arch.is_ptx], size)
    return frozenset(
        Loadable(arch, size < fullest[arch.is_ptx] * _STUB_SHARE) for arch, size in images
    )


def _code_of(fatbin: Fatbin) -> int:
    native = [i.kernel_bytes for i in fatbin.images if not Arch.of(i.arch).is_ptx]
    if any(native):
        return max(native)
    return max(round(max(i.kernel_bytes for i in fatbin.images) * _PTX_TO_NATIVE), 1)


def _from_cells(binary: Binary, hand_picked: bool) -> Iterator[Module]:
    """All of a component's code stands in for one fatbin."""
    sizes: dict[str, dict[str, int]] = defaultdict(dict)
    for cell in binary.cells:
        if cell.role == "gpu" and _is_loaded(cell.arch):
            sizes[cell.component][cell.arch] = cell.expanded_bytes
    for component, archs in sizes.items():
        most = max(archs.values())
        real = (name for name, size in archs.items() if size >= most * _COARSE_STUB_SHARE)
        offers = frozenset(Loadable(Arch.of(name)) for name in real)
        yield Module(binary.path, component, offers, most, (binary.name,), hand_picked)
