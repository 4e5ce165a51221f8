"""What each GPU would load from each of the project's own source files."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sizetrack.model.archs import (
    AMD_FAMILIES,
    GENERATIONS,
    GPUS,
    TEGRA,
    UNKNOWN_TARGET,
    XNACK_ON,
    Arch,
    Gpu,
    generation_of,
)
from sizetrack.model.code_index import CodeIndex
from sizetrack.model.gpus.modules import (
    IsGone,
    Loadable,
    Module,
    SourceFile,
    Way,
    lists_fatbins,
    modules_of,
)
from sizetrack.model.grouping import grouped
from sizetrack.model.ownership import Ownership
from sizetrack.model.report import Report
from sizetrack.model.siblings import find_families

# A GPU is served only if some binary has this much for it. Stubs come with a few real helpers.
_SERVED = 0.05
# An arch list that fewer of a binary's source files have is set for single files.
_COMMON = 0.1


@dataclass(frozen=True)
class Loading:
    """What one GPU gets from some modules."""

    gpu: Gpu
    modules: Sequence[Module]
    oldest: Gpu  # of the project's arch list

    @cached_property
    def is_served(self) -> bool:
        return is_served(self.modules, self.gpu)

    def files(self, *ways: Way) -> list[SourceFile]:
        return [file for module in self._taking(ways) for file in module.files]

    def code(self, *ways: Way) -> int:
        return sum(module.code for module in self._taking(ways))

    def holes(self, *ways: Way) -> list[SourceFile]:
        """Those of the files that are built for the oldest arch, and so meant for all GPUs."""
        return [
            file
            for module in self._taking(ways)
            if not module.hand_picked
            and any(arch.runs_on(self.oldest) and not arch.suffix for arch in module.archs)
            and (isinstance(self.gpu, str) or self.gpu >= int(self.oldest))
            for file in module.files
        ]

    def has_mostly(self, *ways: Way) -> bool:
        return 2 * len(self.files(*ways)) > sum(len(module.files) for module in self.modules)

    def _taking(self, ways: Sequence[Way]) -> list[Module]:
        return [module for way in ways for module in self._by_way.get(way, ())]

    @cached_property
    def _by_way(self) -> dict[Way, list[Module]]:
        return grouped(self.modules, lambda module: module.way_on(self.gpu))


@dataclass(frozen=True)
class Coverage:
    report: Report
    modules: Sequence[Module]
    families: Sequence[Sequence[str]]  # the paths of siblings, of which a program loads one

    @classmethod
    def of(cls, report: Report) -> "Coverage":
        modules, ownership = modules_of(report), Ownership(report)
        paths = {module.path for module in modules if ownership.is_own(module.component)}
        with_code = [binary for binary in report.binaries if binary.path in paths]
        families = dict.fromkeys(find_families(with_code, CodeIndex()).values())
        return cls(report, modules, [[each.path for each in f.members] for f in families])

    def without(self, is_gone: IsGone) -> "Coverage":
        return Coverage(
            self.report, [each.without(is_gone) for each in self.modules], self.families
        )

    def with_archs(self, added: Collection[Arch]) -> "Coverage":
        """As if the project's arch list had those too."""
        offers = {Loadable(arch) for arch in added}
        listed = [module for module in self.own if module.archs >= self.arch_list]
        modules = [replace(m, offers=m.offers | offers) if m in listed else m for m in self.modules]
        return Coverage(self.report, modules, self.families)

    @cached_property
    def own(self) -> list[Module]:
        ownership = Ownership(self.report)
        return [module for module in self.modules if ownership.is_own(module.component)]

    @cached_property
    def gpus(self) -> list[Gpu]:
        """Newest first. Tegra's, and AMD's in XNACK mode, only when the build targets them."""
        archs = {arch for module in self.own or self.modules for arch in module.archs}
        cuda = {arch.number for arch in archs if arch.kind}
        if cuda:
            cuda |= GPUS.keys() - TEGRA
        amd = {
            processor + XNACK_ON * (XNACK_ON in arch.name and has_mode)
            for arch in archs
            if arch.is_amd
            for processor in AMD_FAMILIES.get(arch.processor, [arch.processor])
            for has_mode in (False, True)
        }
        return [*sorted(cuda, key=_age, reverse=True), *sorted(amd, key=amd_age, reverse=True)]

    @cached_property
    def arch_list(self) -> frozenset[Arch]:
        """What the project's build is set to: of the lists that many files have, the widest."""
        return self._list_of(is_amd=False) | self._list_of(is_amd=True)

    @cached_property
    def archs(self) -> frozenset[str]:
        """Those that it has real code for, unless a file for all GPUs has none for that one.

        Of Intel's and Apple's archs, presence is all that is known.
        """
        real = {arch for module in self.own for arch in module.real_archs}
        others = {n for n in self.report.gpu_archs if not Arch.of(n).has_known_gpus}
        return frozenset(
            arch.name
            for arch in real
            if arch.is_ptx or all(e.is_served and not e.holes("none") for e in self.loadings(arch))
        ).union(filter(self.has_own, others - {UNKNOWN_TARGET}))

    def loading(self, gpu: Gpu) -> Loading:
        """Of siblings one is loaded, so the best of them counts. Other vendors' code does not."""
        is_amd = isinstance(gpu, str)
        listed = [arch for arch in self.arch_list if arch.is_amd == is_amd and not arch.suffix]
        oldest = min(map(_first_gpu, listed), key=amd_age if is_amd else int, default=gpu)

        def ours(modules: Sequence[Module]) -> Loading:
            others = [m for m in modules if m.archs and all(a.is_amd != is_amd for a in m.archs)]
            return Loading(gpu, [module for module in modules if module not in others], oldest)

        def rank(each: Loading) -> tuple[bool, int, int]:
            return not each.is_served, len(each.files("none", "stub")), len(each.files("ptx"))

        chosen = list(self._alone)
        for family in self.families:
            chosen += min((ours(self._by_path.get(path, ())) for path in family), key=rank).modules
        return ours(chosen)

    def loadings(self, arch: Arch) -> list[Loading]:
        """For the GPUs that an arch is named for."""
        mode = XNACK_ON * (XNACK_ON in arch.name)
        family: list[Gpu] = [processor + mode for processor in AMD_FAMILIES.get(arch.processor, ())]
        return [self.loading(gpu) for gpu in family or [arch.gpu]]

    def has_own(self, arch: str) -> bool:
        ownership = Ownership(self.report)
        cells = (cell for binary in self.report.binaries for cell in binary.cells)
        return any(cell.arch == arch and ownership.is_own(cell.component) for cell in cells)

    def _list_of(self, is_amd: bool) -> frozenset[Arch]:
        files: Counter[frozenset[Arch]] = Counter()
        modules = [each for each in self.own if not each.hand_picked] or self.own
        for in_binary in grouped(modules, lambda module: module.path).values():
            here: Counter[frozenset[Arch]] = Counter()
            for each in in_binary:
                here[frozenset(a for a in each.archs if a.is_amd == is_amd)] += len(each.files)
            least = max(here.values()) * _COMMON
            files.update({archs: count for archs, count in here.items() if count >= least})

        def width(archs: frozenset[Arch]) -> tuple[int, int, int, list[Arch]]:
            served = sum(any(a.runs_on(gpu) for a in archs if not a.is_ptx) for gpu in self.gpus)
            return served, files[archs], len(archs), sorted(archs)

        return max(filter(None, files), key=width, default=frozenset())

    @cached_property
    def _by_path(self) -> dict[str, list[Module]]:
        return grouped(self.own, lambda module: module.path)

    @cached_property
    def _alone(self) -> list[Module]:
        """One of each binary that has no siblings, however many copies of it there are."""
        digests = {binary.path: binary.digest for binary in self.report.binaries}
        taken = {digests[path] for family in self.families for path in family}
        by_digest = {digests[path]: modules for path, modules in self._by_path.items()}
        return [m for digest, modules in by_digest.items() if digest not in taken for m in modules]


def archs_to_watch(report: Report) -> frozenset[str]:
    """Reports without lists of fatbins keep the meaning that their stored neighbours have."""
    if not all(map(lists_fatbins, report.binaries)):
        return frozenset(report.own_archs)
    return Coverage.of(report).archs


def name_gpu(gpu: Gpu) -> tuple[str, str]:
    """Its arch, and the products that have it."""
    if isinstance(gpu, str):
        return gpu, f"{gpu} GPUs"
    return f"sm_{gpu}", GPUS.get(gpu, f"sm_{gpu} GPUs")


def is_served(modules: Sequence[Module], gpu: Gpu) -> bool:
    code: dict[str, int] = defaultdict(int)
    running: dict[str, int] = defaultdict(int)
    for module in modules:
        if module.works_on(gpu):
            running[module.path] += module.code
        if module.works_on(gpu) or not module.hand_picked:
            code[module.path] += module.code
    return any(size >= code[path] * _SERVED for path, size in running.items())


def amd_age(name: Gpu) -> tuple[int, Gpu]:
    """`gfx90a` is 9.0.10, and comes before `gfx1030`."""
    processor = Arch.of(str(name)).processor
    digits = AMD_FAMILIES.get(processor, [processor])[0].removeprefix("gfx")
    return int(digits, 16) if digits and set(digits) <= set("0123456789abcdef") else 0, name


def _first_gpu(arch: Arch) -> Gpu:
    return AMD_FAMILIES[arch.processor][0] if arch.processor in AMD_FAMILIES else arch.gpu


def _age(gpu: int) -> tuple[int, int]:
    """Rubin's number lies among Blackwell's."""
    generation = generation_of(gpu)
    return GENERATIONS[generation][0] if generation else gpu, gpu
