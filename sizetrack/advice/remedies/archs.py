"""Drop archs: from the project's arch list, or from linked-in libraries with nvprune."""

from collections.abc import Collection, Iterator

from sizetrack.advice.arch_lists import gencodes, how_to_build, list_without, spell
from sizetrack.advice.options import Anatomy, Harm, Option
from sizetrack.advice.portions import removing
from sizetrack.advice.shares import describe_shares, shares_of
from sizetrack.model.archs import FUTURE_GPU, Arch, in_order, list_archs
from sizetrack.model.gpus.coverage import amd_age
from sizetrack.model.gpus.losses import Rebuilt
from sizetrack.model.gpus.modules import IsGone
from sizetrack.model.grouping import grouped
from sizetrack.model.report import CONCAT


def drop_archs(build: Anatomy) -> Iterator[Option]:
    """PTX can go as one, or as much as no GPU uses, or the older kinds one by one."""
    present = {Arch.of(portion.arch) for portion in build.images}
    ptx = in_order(arch.name for arch in present if arch.is_ptx)
    spare: list[str] = []
    for name in ptx:
        if Rebuilt.without(build.coverage, from_linked(build, {*spare, name})).is_harmless:
            spare.append(name)
    named = (arch for arch in present if arch.has_known_gpus or arch.is_intel)
    choices = [[arch.name] for arch in named if not arch.is_ptx]
    choices += [ptx, *([name] for name in ptx[:-1] if name not in spare)]
    choices += [spare] * (spare != ptx)
    for archs in filter(None, choices):
        if leaves_gpu_code(build, archs):
            yield _drop(build, archs, "" if archs == ptx else " ".join(archs))


def prune_libraries(build: Anatomy) -> Iterator[Option]:
    theirs = (portion for portion in build.images if not build.ownership.is_own(portion.component))
    libraries = grouped((p for p in theirs if Arch.of(p.arch).kind), lambda p: p.component)
    own = {portion.arch for portion in build.own_images}
    for name, portions in libraries.items() if own else ():
        archs, spare = {portion.arch for portion in portions}, set[str]()
        for arch in reversed(in_order(archs - own)):
            pruned = Rebuilt.without(build.coverage, _from_library(name, spare | {arch}))
            only_falls_back = all(loss.outcome == "fallback" for loss in pruned.losses)
            if only_falls_back and not pruned.loses_future_gpus:
                spare.add(arch)
        if spare and spare != archs:
            is_gone = _from_library(name, spare)
            yield Option(
                "prune_library",
                name,
                removing(portion for portion in portions if portion.arch in spare),
                Harm.WORK,
                f"Prune {list_archs(spare)} from linked-in {name}: "
                "the project's own code is not built for that.",
                f"nvprune {gencodes(sorted(map(Arch.of, archs - spare)))} LIBRARY.a -o PRUNED.a",
                Rebuilt.without(build.coverage, is_gone).text,
                is_gone=is_gone,
            )


def leaves_gpu_code(build: Anatomy, dropped: Collection[str]) -> bool:
    """A build for no GPU is no answer, and an empty list would mean the compiler's default."""
    if build.coverage.arch_list:
        return bool(list_without(build.coverage, dropped))
    return any(portion.arch not in dropped for portion in build.images)


def how_to_drop(build: Anatomy, archs: Collection[str], left: Collection[Arch]) -> str:
    """`left` is the project's arch list afterwards."""
    listed = {arch.name for arch in build.coverage.arch_list}
    portions = [portion for portion in build.images if portion.arch in archs]
    own = {p.arch for p in portions if build.ownership.is_own(p.component)}
    lines = []
    if any(not build.ownership.is_own(portion.component) for portion in portions):
        lines.append("Run nvprune without it on the vendors' static libraries before linking.")
    lines += [_how_to_remove(Arch.of(name)) for name in in_order(own - listed)]
    if own & listed and left:
        lines.append(how_to_build(build.coverage, left))
    return "\n".join(lines)


def catch_of(archs: Collection[str], rebuilt: Rebuilt) -> str:
    if all(Arch.of(arch).kind == "lto" for arch in archs):
        return "Code that is linked at run time from that LTO IR would stop working."
    known = [arch for arch in archs if Arch.of(arch).is_loadable]
    parts = [rebuilt.text] if known else []
    if others := set(archs).difference(known):
        parts.append(f"GPUs that load {list_archs(others)} would need other code, if there is any.")
    return " ".join(parts)


def from_linked(build: Anatomy, archs: Collection[str]) -> IsGone:
    paths = {portion.file.path for portion in build.images}
    return lambda module, offer: offer.arch.name in archs and module.path in paths


def _drop(build: Anatomy, archs: list[str], subject: str) -> Option:
    portions = [portion for portion in build.images if portion.arch in archs]
    shares, is_gone, first = (
        shares_of(build, portions),
        from_linked(build, archs),
        Arch.of(archs[0]),
    )
    rebuilt, left = Rebuilt.without(build.coverage, is_gone), list_without(build.coverage, archs)
    harm = Harm.NONE if first.is_ptx and rebuilt.is_harmless else Harm.LOST_GPUS
    what = f"PTX ({list_archs(archs)})" if first.is_ptx else first.name
    return Option(
        "drop_ptx" if first.is_ptx else "drop_arch",
        subject,
        removing(portions),
        harm if first.is_loadable else Harm.UNPLANNED,
        f"Drop {what}. {describe_shares(shares)}",
        how_to_drop(build, archs, left),
        catch_of(archs, rebuilt),
        estimate=any(portion.codec == CONCAT for portion in portions),
        shares=shares,
        is_gone=is_gone,
        age=(first.number or amd_age(first.name)[0]) if subject else FUTURE_GPU,
        drops=frozenset(archs),
        flags=spell(left) if left != build.coverage.arch_list else {},
    )


def _how_to_remove(arch: Arch) -> str:
    """Of one that the project's arch list does not set."""
    if arch.is_intel:
        device = arch.name.removeprefix("xe_")
        return f"Remove {device}, or its name, from -device (icpx) or TORCH_XPU_ARCH_LIST."
    if arch.kind == "lto":
        return f"Remove {gencodes([arch])} (nvcc), or build without -dlto."
    if arch.kind == "tile":
        return f"Tile IR comes with PTX: remove code=compute_{arch.number} for the Tile kernels."
    flag = gencodes([arch]) if arch.kind else f"--offload-arch={arch.name}"
    return f"Only some source files are built for {arch.name}: take {flag} from their own flags."


def _from_library(name: str, archs: set[str]) -> IsGone:
    return lambda module, offer: offer.arch.name in archs and module.component == name
