"""How each GPU runs the project's own code: natively, by PTX, partly or not at all."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal

from msgspec import Struct

from sizetrack.model.archs import GPUS, TEGRA, UNKNOWN_TARGET, Arch, generation_of, list_archs
from sizetrack.model.code_index import CodeIndex
from sizetrack.model.gpus.modules import Gpu, IsGone, Module, lists_fatbins, modules_of
from sizetrack.model.ownership import Ownership
from sizetrack.model.report import UNNAMED_UNIT, Report
from sizetrack.model.siblings import find_families
from sizetrack.text import count_of, join_words

# Less than both of these is a few kernels for some GPUs, which cannot be told from a hole.
_HOLE_IN_CODE, _HOLE_IN_FILES = 0.01, 0.2
# A GPU is served only if some binary has this much for it. Stubs come with a few real helpers.
_SERVED = 0.05

Runs = Literal["native", "ptx", "partly", "none"]
_BEST_FIRST: list[Runs] = ["native", "ptx", "partly", "none"]


class Support(Struct, frozen=True):
    """Shares are of the code that is meant for this GPU."""

    arch: str
    generation: str
    gpus: str
    runs: Runs
    text: str
    ptx_share: float = 0
    missing_share: float = 0
    missing: list[str] = []  # source files, or their binary where they have no name


@dataclass(frozen=True)
class Coverage:
    report: Report
    modules: Sequence[Module]

    @classmethod
    def of(cls, report: Report) -> "Coverage":
        return cls(report, modules_of(report))

    def without(self, is_gone: IsGone) -> "Coverage":
        return Coverage(self.report, [module.without(is_gone) for module in self.modules])

    @cached_property
    def own(self) -> list[Module]:
        ownership = Ownership(self.report)
        return [module for module in self.modules if ownership.is_own(module.component)]

    @cached_property
    def gpus(self) -> list[Gpu]:
        """Newest first. Tegra's are named only when the build targets them."""
        archs = {offer.arch for module in self.own or self.modules for offer in module.offers}
        cuda = {arch.number for arch in archs if arch.kind}
        if cuda:
            cuda |= GPUS.keys() - TEGRA
        amd = sorted((arch for arch in archs if not arch.kind), key=lambda a: (len(a.name), a.name))
        return [*sorted(cuda, reverse=True), *(arch.name for arch in reversed(amd))]

    @property
    def table(self) -> list[Support]:
        """Empty if the project has no GPU code of its own."""
        return [self.on(gpu) for gpu in self.gpus] if self.own else []

    @cached_property
    def archs(self) -> frozenset[str]:
        """Those that it has real code for, unless that GPU can run only part of it.

        Of Intel's and Apple's archs, presence is all that is known.
        """
        real = {o.arch for module in self.own for o in module.offers if not o.is_stub}
        others = {n for n in self.report.gpu_archs if not Arch.of(n).has_known_gpus}
        return frozenset(
            arch.name
            for arch in real
            if arch.is_ptx or self.on(arch.number or arch.name).runs in ("native", "ptx")
        ).union(filter(self._has_own, others - {UNKNOWN_TARGET}))

    def on(self, gpu: Gpu) -> Support:
        """Of siblings one is loaded, so the best of them counts."""
        chosen = list(self._alone)
        for siblings in self._siblings:
            chosen += min(siblings, key=lambda each: _BEST_FIRST.index(_support(each, gpu).runs))
        return _support(chosen, gpu)

    def require(self, name: str) -> tuple[bool, str]:
        """Whether the project's own code is built for an arch, and a sentence that says so."""
        arch = Arch.of(name)
        support = self.on(arch.number or name)
        has_it = {name, f"{name}a", f"{name}f"} & self.archs
        if has_it or (arch.kind == "lto" and name in self.report.own_archs):
            by_ptx = arch.kind == "sm" and support.runs == "ptx"
            return True, f"It has {name}. {support.text}" if by_ptx else f"It has {name}."
        if support.runs == "partly":
            return False, f"Only part of its code runs on {arch.with_gpus}. {support.text}"
        has = list_archs(self.archs) or "no GPU code"
        if any(offer.arch == arch for module in self.own for offer in module.offers):
            return False, f"It has only stubs for {name}, and real code for {has}."
        if name in self.report.gpu_archs and not self._has_own(name):
            others = "Only linked-in or bundled libraries have"
            return False, f"{others} {name}; the project's own code has {has}."
        text = f"It lacks {name}; it has {has}."
        picks = [c.arch for m in self.own if (c := m.pick(arch.number)) and not c.is_stub]
        if arch.kind == "sm" and support.runs != "none":
            text += f" Those GPUs would run its {list_archs({each.name for each in picks})}."
        return False, text

    def _has_own(self, arch: str) -> bool:
        ownership = Ownership(self.report)
        cells = (cell for binary in self.report.binaries for cell in binary.cells)
        return any(cell.arch == arch and ownership.is_own(cell.component) for cell in cells)

    @cached_property
    def _siblings(self) -> list[list[list[Module]]]:
        """For each family, each member's modules."""
        by_path = defaultdict(list)
        for module in self.own:
            by_path[module.path].append(module)
        with_code = [binary for binary in self.report.binaries if binary.path in by_path]
        families = dict.fromkeys(find_families(with_code, CodeIndex()).values())
        return [[by_path[member.path] for member in family.members] for family in families]

    @cached_property
    def _alone(self) -> list[Module]:
        siblings = {m.path for family in self._siblings for member in family for m in member}
        digests = {binary.path: binary.digest for binary in self.report.binaries}
        copies_of_siblings = {digests[path] for path in siblings}
        return [module for module in self.own if digests[module.path] not in copies_of_siblings]


def archs_to_watch(report: Report) -> frozenset[str]:
    """Reports without lists of fatbins keep the meaning that their stored neighbours have."""
    if not all(map(lists_fatbins, report.binaries)):
        return frozenset(report.own_archs)
    return Coverage.of(report).archs


def by_generation(table: Sequence[Support]) -> list[tuple[str, Support]]:
    """Neighbours of one generation that fare alike share a row, named `Ampere (A100, RTX 30)`."""
    rows = []
    for (generation, _), alike in groupby(table, lambda each: (each.generation, each.text)):
        members = list(alike)
        gpus = ", ".join(each.arch if generation == "AMD" else each.gpus for each in members)
        rows.append((f"{generation} ({gpus})" if generation else gpus, members[0]))
    return rows


def name_gpu(gpu: Gpu) -> tuple[str, str]:
    """Its arch, and the products that have it."""
    if isinstance(gpu, str):
        return gpu, f"{gpu} GPUs"
    return f"sm_{gpu}", GPUS.get(gpu, f"sm_{gpu} GPUs")


def is_served(modules: Sequence[Module], gpu: Gpu) -> bool:
    code: dict[str, int] = defaultdict(int)
    running: dict[str, int] = defaultdict(int)
    for module in modules:
        runs = module.way_on(gpu) in ("native", "ptx")
        if runs or not module.hand_picked:
            code[module.path] += module.code
        if runs:
            running[module.path] += module.code
    return any(size >= code[path] * _SERVED for path, size in running.items())


def _support(modules: Sequence[Module], gpu: Gpu) -> Support:
    arch, gpus = name_gpu(gpu)
    names = arch, generation_of(gpu) if isinstance(gpu, int) else "AMD", gpus
    ways = defaultdict(list)
    for module in modules:
        if (way := module.way_on(gpu)) != "none" or module.is_meant_for(gpu):
            ways[way].append(module)
    ways["none"] = _in_binaries_meant_for(ways["none"], modules, gpu)
    if not is_served(modules, gpu):
        why = "It has only stubs." if ways["stub"] else "It has no code that runs there."
        return Support(*names, "none", why, missing_share=1)
    meant = ways["native"] + ways["ptx"] + ways["none"]
    code = sum(module.code for module in meant) or 1
    by_ptx, missing = (sum(module.code for module in ways[way]) / code for way in ("ptx", "none"))
    files = [unit if unit != UNNAMED_UNIT else m.path for m in ways["none"] for unit in m.units]
    all_files = sum(len(module.units) for module in meant)
    shares = round(by_ptx, 4), round(missing, 4)
    lacking = sorted(set(files))
    of_files = f"{count_of(len(files), 'source file')} of {all_files:,} ({join_words(lacking)})"
    if missing >= _HOLE_IN_CODE or len(files) >= all_files * _HOLE_IN_FILES:
        text = f"{max(missing, 0.01):.0%} of the code has no image for it, in {of_files}."
        return Support(*names, "partly", text, *shares, lacking)
    runs: Runs = "ptx" if by_ptx >= _HOLE_IN_CODE else "native"
    text = "It runs natively."
    if runs == "ptx":
        part = "All" if by_ptx > 0.995 else f"{by_ptx:.0%}"
        text = f"{part} of the code is compiled from PTX at load time."
    if files:
        text += f" Under 1% is built for other GPUs only: {of_files}."
    return Support(*names, runs, text, *shares, lacking)


def _in_binaries_meant_for(
    lacking: list[Module], modules: Sequence[Module], gpu: Gpu
) -> list[Module]:
    """The few general helpers of a binary that is all for specific GPUs are for those GPUs too."""
    code: dict[str, int] = defaultdict(int)
    meant: dict[str, int] = defaultdict(int)
    for module in modules:
        code[module.path] += module.code
        if module.is_meant_for(gpu) or module.pick(gpu):
            meant[module.path] += module.code
    return [module for module in lacking if meant[module.path] >= code[module.path] * _SERVED]
