"""How each GPU fares, in words, and whether a required arch is supported."""

from collections.abc import Collection, Sequence
from itertools import groupby
from typing import Literal

from msgspec import Struct

from sizetrack.model.archs import FUTURE_GPU, Arch, Gpu, generation_of, list_archs
from sizetrack.model.gpus.coverage import Coverage, Loading, name_gpu
from sizetrack.model.gpus.modules import SourceFile
from sizetrack.model.gpus.toolkits import CONCAT_TOOLKIT, newest_of, spell_version
from sizetrack.model.report import CONCAT
from sizetrack.model.verdicts import Outcome
from sizetrack.text import count_of, join_words

RULE = (
    "A required arch needs native code in every source file that is built for the oldest arch, "
    "and working native code in more than half of all files."
)


class Support(Struct, frozen=True):
    """It runs `partly` if a file for all GPUs has nothing for it, or half of all files have."""

    arch: str
    generation: str
    gpus: str
    runs: Literal["native", "ptx", "partly", "none"]
    text: str
    ptx_share: float = 0  # of the code
    missing_share: float = 0
    missing: list[str] = []  # source files with no working code for it
    stubs: list[str] = []  # those of them whose kernels load, and do nothing
    by_ptx: list[str] = []  # source files that the driver must compile


def support_table(coverage: Coverage) -> list[Support]:
    """Empty if the project has no GPU code of its own."""
    return [support_on(coverage, gpu) for gpu in coverage.gpus] if coverage.own else []


def support_on(coverage: Coverage, gpu: Gpu) -> Support:
    loading, (arch, gpus) = coverage.loading(gpu), name_gpu(gpu)
    runs: Literal["native", "ptx", "partly", "none"] = "ptx" if loading.files("ptx") else "native"
    if not loading.is_served:
        runs = "none"
    elif loading.holes("none") or not loading.has_mostly("native", "ptx"):
        runs = "partly"
    code = loading.code("native", "ptx", "stub", "none") or 1
    return Support(
        arch=arch,
        generation=generation_of(gpu) if isinstance(gpu, int) else "AMD",
        gpus=gpus,
        runs=runs,
        text=_describe(coverage, loading),
        ptx_share=round(loading.code("ptx") / code, 4),
        missing_share=round(loading.code("stub", "none") / code, 4),
        missing=_names(loading.files("stub", "none")),
        stubs=_names(loading.files("stub")),
        by_ptx=_names(loading.files("ptx")),
    )


def by_generation(table: Sequence[Support]) -> list[tuple[str, Support]]:
    """Neighbours of one generation that fare alike share a row, named `Ampere (A100, RTX 30)`."""
    rows = []
    for (generation, _), alike in groupby(table, lambda each: (each.generation, each.text)):
        members = list(alike)
        gpus = ", ".join(each.arch if generation == "AMD" else each.gpus for each in members)
        is_named = generation not in ("", gpus)
        rows.append((f"{generation} ({gpus})" if is_named else gpus, members[0]))
    return rows


def require(coverage: Coverage, name: str, known: Collection[str] = ()) -> tuple[Outcome, str]:
    """Whether the project's own code supports an arch, and why.

    Files for certain GPUs are fine if the program avoids them, which no file shows. Where they
    are half or more, the GPU must be `known` from a baseline, against which each is judged.
    """
    arch = Arch.of(name)
    if not arch.is_loadable:
        has_it = coverage.has_own(name)
        return ("passed", f"It has {name}.") if has_it else ("failed", _lacks(coverage, arch))
    real = {arch for module in coverage.own for arch in module.real_archs}
    if not any(_stands_for(each, arch) for each in real):
        return "failed", _lacks(coverage, arch)
    if arch.is_ptx:
        later = coverage.loading(FUTURE_GPU)
        if arch.runs_on(FUTURE_GPU) and (not later.is_served or later.holes("none")):
            found = _describe(coverage, later)
            return "failed", f"Only part of its code has PTX, which a future GPU needs. {found}"
        return "passed", f"It has {name}."
    for loading in coverage.loadings(arch):
        found = _describe(coverage, loading)
        if not loading.is_served or loading.holes("none", "ptx"):
            return "failed", f"Only part of its code is built for {arch.with_gpus}. {found} {RULE}"
        if not (name_gpu(loading.gpu)[0] in known or loading.has_mostly("native")):
            return "unjudged", (
                f"It may not run on {arch.with_gpus}. {found} {RULE} If the program does not use "
                "those files there, give a --baseline that is known to work."
            )
    return "passed", f"It has {name}. {found}"


def _stands_for(present: Arch, wanted: Arch) -> bool:
    if present.is_amd and wanted.is_amd:
        return present == wanted or present.runs_on(wanted.gpu)
    return wanted.name in (present.name, f"{present.kind}_{present.number}")


def _lacks(coverage: Coverage, arch: Arch) -> str:
    name, has = arch.name, list_archs(coverage.archs) or "no GPU code"
    if any(arch in module.archs for module in coverage.own):
        files = [file for module in coverage.own if arch in module.archs for file in module.files]
        return f"It has only stubs for {name} ({_listed(files)}), and real code for {has}."
    if name in coverage.report.gpu_archs and not coverage.has_own(name):
        return f"Only linked-in or bundled libraries have {name}; the project's own code has {has}."
    text = f"It lacks {name}; it has {has}."
    if arch.kind != "sm" or not (loading := coverage.loading(arch.number)).modules:
        return text
    if loading.is_served:
        picks = {c.arch.name for m in loading.modules if (c := m.pick(arch.number))}
        text += f" Those GPUs would load its {list_archs(picks)}."
    return f"{text} {_describe(coverage, loading)}"


def _describe(coverage: Coverage, loading: Loading) -> str:
    native, ptx, stubs, absent = (loading.files(w) for w in ("native", "ptx", "stub", "none"))
    total = len(native + ptx + stubs + absent)
    lacking = (module for module in loading.modules if not module.works_on(loading.gpu))
    unread = [file for module in lacking if module.is_partly_unread for file in module.files]
    doubt = f"The driver may get code for {_listed(unread)} from an image that is not judged."
    if not (native or ptx or stubs):
        return (
            f"It has no cubin or PTX for it. {doubt}"
            if unread
            else "It has no code that runs there."
        )

    def share(files: list[SourceFile], named: bool = True) -> str:
        if len(files) == total > 1:
            return f"all {total:,} source files"
        if len(files) == total:
            return f"its one source file ({_listed(files)})"
        count = f"{count_of(len(files), 'source file')} of {total:,}"
        return f"{count} ({_listed(files)})" if named else count

    parts = []
    if native:
        parts.append(f"There is native code in {share(native, named=False)}.")
    if ptx:
        paths = {module.path for module in loading.modules if module.way_on(loading.gpu) == "ptx"}
        driver = _driver(coverage, paths)
        parts.append(f"The driver must compile the PTX of {share(ptx)}, which takes {driver}.")
    if absent:
        parts.append(f"There is no code for it in {share(absent)}, so a launch there fails.")
    if stubs:
        parts.append(f"The kernels of {share(stubs)} are stubs, which do no work.")
    paths = {module.path for module in loading.modules}
    if any(b.path in paths and CONCAT in b.facts.fatbin_codecs for b in coverage.report.binaries):
        driver = f"a driver for CUDA {spell_version(CONCAT_TOOLKIT)} or later"
        parts.append(f"Images that were built with --concat take {driver}.")
    if unread:
        parts.append(doubt)
    if any(module.are_alternatives for module in loading.modules):
        parts.append("Among images that have one arch each, the program must choose.")
    return " ".join(parts)


def _driver(coverage: Coverage, paths: set[str]) -> str:
    """A cubin runs on any driver of its major version, but PTX does not."""
    binaries = (binary for binary in coverage.report.binaries if binary.path in paths)
    toolkit = newest_of(version for binary in binaries for version in binary.facts.cuda_versions)
    if toolkit is None:
        return "a driver as new as the toolkit"
    return f"a driver as new as the toolkit, CUDA {spell_version(toolkit)}"


def _names(files: Sequence[SourceFile]) -> list[str]:
    return sorted({file.name for file in files})


def _listed(files: Sequence[SourceFile]) -> str:
    return join_words(_names(files))
