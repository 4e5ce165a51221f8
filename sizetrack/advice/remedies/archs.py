"""Drop archs: from the project's arch list, or from linked-in libraries with nvprune."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from sizetrack.advice.options import Anatomy, Harm, Option, Share
from sizetrack.advice.portions import Portion, removing
from sizetrack.model.archs import AIR, FUTURE_GPU, SPIRV, UNKNOWN_TARGET, Arch, in_order, list_archs
from sizetrack.model.gpus.losses import (
    describe_losses,
    falls_to_older_ptx,
    loses_future_gpus,
    losses,
)
from sizetrack.model.gpus.modules import IsGone
from sizetrack.model.quantities import Sizes
from sizetrack.sizes import format_size

_MEANS = {
    "arch_list": "the project's own code, which its arch list controls",
    "nvprune": "linked-in libraries, which only nvprune removes",
    "bundled": "bundled libraries, which no flag of the project changes",
}


def drop_archs(build: Anatomy) -> Iterator[Option]:
    """PTX goes as one, unless some of it can go at no cost to any GPU."""
    present = {portion.arch for portion in build.images} - {SPIRV, AIR, UNKNOWN_TARGET}
    ptx = {arch for arch in present if Arch.of(arch).is_ptx}
    for arch in present - ptx:
        yield _drop(build, {arch}, "drop_arch", arch)
    if ptx:
        yield _drop(build, ptx, "drop_ptx", "")
    spare: set[str] = set()
    for arch in in_order(ptx):
        if _is_harmless(build, _from_linked(build, spare | {arch})):
            spare.add(arch)
    if spare and spare != ptx:
        yield _drop(build, spare, "drop_ptx", " ".join(in_order(spare)))


def prune_libraries(build: Anatomy) -> Iterator[Option]:
    libraries = defaultdict(list)
    for portion in build.images:
        if not build.ownership.is_own(portion.component) and Arch.of(portion.arch).kind:
            libraries[portion.component].append(portion)
    own = {portion.arch for portion in build.own_images}
    for name, portions in libraries.items() if own else ():
        archs, spare = {portion.arch for portion in portions}, set[str]()
        for arch in reversed(in_order(archs - own)):
            is_gone = _from_library(name, spare | {arch})
            only_falls_back = all(e.outcome == "fallback" for e in losses(build.coverage, is_gone))
            if only_falls_back and not loses_future_gpus(build.coverage, is_gone):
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
                f"nvprune {_gencodes(archs - spare)} LIBRARY.a -o PRUNED.a",
                describe_losses(build.coverage, is_gone),
                is_gone=is_gone,
            )


def shares_of(build: Anatomy, portions: Iterable[Portion]) -> list[Share]:
    sizes: dict[str, Sizes] = defaultdict(Sizes)
    for portion in portions:
        means = "arch_list" if build.ownership.is_own(portion.component) else "nvprune"
        if portion.binary and build.ownership.is_bundled(portion.binary):
            means = "bundled"
        sizes[means] += portion.sizes
    return [Share(means, size.download, size.installed) for means, size in sorted(sizes.items())]


def describe_shares(shares: list[Share]) -> str:
    if len(shares) == 1:
        return f"All of it is in {_MEANS[shares[0].means]}."
    parts = (f"{format_size(share.installed_saving)} in {_MEANS[share.means]}" for share in shares)
    return f"Installed, that is {'; '.join(parts)}."


def catch_of(build: Anatomy, archs: Collection[str], is_gone: IsGone) -> str:
    if all(arch.startswith("lto") for arch in archs):
        return "Code that is linked at run time from that LTO IR would stop working."
    known = [arch for arch in archs if Arch.of(arch).has_known_gpus]
    parts = [describe_losses(build.coverage, is_gone)] if known else []
    if others := set(archs).difference(known):
        parts.append(f"GPUs that load {list_archs(others)} would need other code, if there is any.")
    return " ".join(parts)


def _drop(build: Anatomy, archs: set[str], kind: str, subject: str) -> Option:
    portions = [portion for portion in build.images if portion.arch in archs]
    shares, is_gone = shares_of(build, portions), _from_linked(build, archs)
    first = min(map(Arch.of, archs))
    steps = {
        "arch_list": _flags(archs),
        "nvprune": "Run nvprune without it on the vendors' static libraries before linking.",
    }
    harm = Harm.NONE if first.is_ptx and _is_harmless(build, is_gone) else Harm.LOST_GPUS
    what = f"PTX ({list_archs(archs)})" if first.is_ptx else first.name
    return Option(
        kind,
        subject,
        removing(portions),
        Harm.UNPLANNED if first.kind == "lto" or first.is_intel else harm,
        f"Drop {what}. {describe_shares(shares)}",
        " ".join(steps[share.means] for share in shares),
        catch_of(build, archs, is_gone),
        shares=shares,
        is_gone=is_gone,
        age=FUTURE_GPU if first.is_ptx else first.number or _amd_age(first.name),
    )


def _flags(names: set[str]) -> str:
    archs = sorted(map(Arch.of, names))
    first = archs[0]
    if first.is_intel:
        device = first.name.removeprefix("xe_")
        return f"Remove {device}, or its name, from -device (icpx) or TORCH_XPU_ARCH_LIST."
    if not first.kind:
        return (
            f"Remove --offload-arch={first.name} (hipcc), "
            f"or {first.name} from CMAKE_HIP_ARCHITECTURES or PYTORCH_ROCM_ARCH."
        )
    if first.kind == "lto":
        return f"Remove {_gencodes(names)} (nvcc), or build without -dlto."
    numbers = [f"{arch.number}{arch.suffix}" for arch in archs]
    if first.is_ptx:
        cmake = f"write {';'.join(f'{number}-real' for number in numbers)} in"
        torch = "remove +PTX from"
    else:
        cmake = f"remove {numbers[0]} or {numbers[0]}-real from"
        torch = f"remove {first.dotted} from"
    return (
        f"Remove {_gencodes(names)} (nvcc), {cmake} CMAKE_CUDA_ARCHITECTURES, "
        f"or {torch} TORCH_CUDA_ARCH_LIST."
    )


def _gencodes(archs: set[str]) -> str:
    flags = (f"-gencode arch=compute_{a.partition('_')[2]},code={a}" for a in in_order(archs))
    return " ".join(flags)


def _amd_age(name: str) -> int:
    """`gfx90a` is 9.0.10, and comes before `gfx1030`."""
    digits = name.removeprefix("gfx").partition("-")[0]
    return int(digits, 16) if digits and set(digits) <= set("0123456789abcdef") else 0


def _is_harmless(build: Anatomy, is_gone: IsGone) -> bool:
    harms = (losses, loses_future_gpus, falls_to_older_ptx)
    return not any(harm(build.coverage, is_gone) for harm in harms)


def _from_linked(build: Anatomy, archs: set[str]) -> IsGone:
    paths = {portion.file.path for portion in build.images}
    return lambda module, offer: offer.arch.name in archs and module.path in paths


def _from_library(name: str, archs: set[str]) -> IsGone:
    return lambda module, offer: offer.arch.name in archs and module.component == name
