"""The build with another arch list: without some archs, or for only some GPUs."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from msgspec import Struct

from sizetrack.advice.arch_lists import Flags, how_to_build, list_without, spell
from sizetrack.advice.options import Anatomy, Share
from sizetrack.advice.outcome import Shrunk
from sizetrack.advice.portions import Effect, Portion, removing, saving_of
from sizetrack.advice.remedies.archs import catch_of, from_linked, how_to_drop, leaves_gpu_code
from sizetrack.advice.shares import describe_share, describe_shares, means_for, shares_of
from sizetrack.errors import SizetrackError
from sizetrack.model.archs import Arch, in_order, list_archs
from sizetrack.model.gpus.coverage import amd_age
from sizetrack.model.gpus.keeping import Keeping
from sizetrack.model.gpus.losses import Loss, Rebuilt
from sizetrack.model.gpus.toolkits import newest_of, spell_version, toolkits_for
from sizetrack.model.grouping import grouped
from sizetrack.model.limits import Headroom, all_headroom
from sizetrack.sizes import format_size


class WhatIf(Struct, frozen=True):
    """Its sizes count the `shares`, and not what lies `beyond` them in vendors' libraries."""

    archs: list[str]  # that go
    download_saving: int
    installed_saving: int
    download_bytes: int
    installed_bytes: int
    largest_binary: str
    largest_binary_bytes: int
    shares: list[Share]
    losses: list[Loss]
    text: str
    catch: str
    headroom: list[Headroom]
    beyond: list[Share] = []
    how: str = ""
    flags: Flags = {}
    kept: list[str] = []
    estimated: list[str] = []  # kept archs that the build lacks


def without_archs(build: Anatomy, archs: set[str]) -> WhatIf:
    """From all that the project links. A bundled file stays as it is."""
    report = build.report
    if missing := archs - report.gpu_archs:
        present = list_archs(report.gpu_archs) or "no GPU code"
        raise SizetrackError(f"{report.filename} has no {list_archs(missing)}; it has {present}.")
    portions = [p for p in build.portions if p.role == "gpu" and p.arch in archs]
    linked = [portion for portion in portions if means_for(build, portion) != "bundled"]
    shares = shares_of(build, portions)
    counted, beyond = ([s for s in shares if (s.means == "bundled") == b] for b in (False, True))
    rebuilt = Rebuilt.without(build.coverage, from_linked(build, archs))
    left = list_without(build.coverage, archs)
    catch = catch_of(archs, rebuilt)
    if linked and not leaves_gpu_code(build, archs):
        catch = f"No GPU code would be left. {catch}"
    return _what_if(
        build,
        f"Without {list_archs(archs)}",
        removing(linked),
        archs=in_order(archs),
        shares=counted,
        beyond=beyond,
        losses=rebuilt.losses,
        catch=catch,
        how=how_to_drop(build, archs, left),
        flags=spell(left) if left != build.coverage.arch_list else {},
    )


def only_archs(build: Anatomy, names: Collection[str]) -> WhatIf:
    """By the project's flags alone."""
    kept, coverage = {*map(Arch.of, names)}, build.coverage
    theirs = _unneeded(build, Keeping.of(names))
    if not coverage.arch_list:
        raise SizetrackError(f"{build.report.filename} has no GPU code of its own to rebuild.")
    toolkit = _toolkit_for(build, kept)
    new = kept - coverage.arch_list
    weights = _weights(build, kept)
    gone = {portion.arch for portion, weight in weights.items() if not weight}
    gone |= {arch.name for arch in coverage.arch_list - kept}
    effect = {portion: (weight, weight) for portion, weight in weights.items()}
    saving, gone = saving_of(effect), gone - {*names}
    after = coverage.with_archs(new).without(
        lambda module, offer: offer.arch.name in gone and build.ownership.is_own(module.component)
    )
    rebuilt, estimated = Rebuilt(coverage, after), in_order(arch.name for arch in new)
    lead = f"Rebuilt for {list_archs(names)}"
    if estimated:
        lead += f" (with {list_archs(estimated)} estimated from the nearest archs that it has)"
    return _what_if(
        build,
        f"{lead},",
        effect,
        archs=in_order(gone),
        shares=[Share("arch_list", saving.download, saving.installed)],
        beyond=shares_of(build, theirs),
        losses=rebuilt.losses,
        catch=f"{toolkit} {rebuilt.text}".strip(),
        how=how_to_build(coverage, kept),
        flags=spell(kept),
        kept=in_order({*names}),
        estimated=estimated,
    )


def _what_if(build: Anatomy, lead: str, effect: Effect, **fields: Any) -> WhatIf:
    shrunk = Shrunk(build.report, effect)
    after, saving = shrunk.quantities, shrunk.saving
    largest = max(build.report.binaries, key=lambda binary: shrunk.size_of(binary, "binary"))
    text = (
        f"{lead} the download would be about {_change(after['download'], saving.download)}, the "
        f"installed size {_change(after['installed'], saving.installed)} and the largest binary, "
        f"{largest.name}, {format_size(after['binary'])}. {describe_shares(fields['shares'])}"
    ).strip()
    if fields["beyond"]:
        text += f" Not counted: {'; '.join(map(describe_share, fields['beyond']))}."
    return WhatIf(
        download_saving=saving.download,
        installed_saving=saving.installed,
        download_bytes=after["download"],
        installed_bytes=after["installed"],
        largest_binary=largest.path,
        largest_binary_bytes=after["binary"],
        text=text,
        headroom=all_headroom(after),
        **fields,
    )


def _change(size: int, saving: int) -> str:
    return f"{format_size(size)} ({format_size(abs(saving))} {'more' if saving < 0 else 'less'})"


def _weights(build: Anatomy, kept: set[Arch]) -> dict[Portion, float]:
    """How many times over each of the project's images would be there.

    An arch that only some files have, such as sm_90a, stays with the GPU that it is for.
    """
    listed = build.coverage.arch_list
    factors: dict[Arch, float] = defaultdict(float)
    for arch in kept - listed:
        for neighbour in (neighbours := _neighbours(arch, listed)):
            factors[neighbour] += 1 / len(neighbours)
    gpus, weights = {arch.gpu for arch in kept}, {}
    for portions in grouped(build.own_images, lambda p: (p.file.path, p.component)).values():
        follows_list = {Arch.of(portion.arch) for portion in portions} >= listed
        for portion in portions:
            arch = Arch.of(portion.arch)
            is_extra = arch not in listed and not (follows_list and arch in kept)
            stays = arch in kept & listed or (is_extra and arch.gpu in gpus) or not arch.is_loadable
            weights[portion] = stays + factors[arch] * follows_list
    return weights


def _neighbours(arch: Arch, listed: frozenset[Arch]) -> list[Arch]:
    """The nearest on each side. A cubin stands in for PTX, or the reverse, if nothing else can."""
    vendors = [each for each in listed if each.is_amd == arch.is_amd and arch.is_loadable]
    if not vendors:
        has = list_archs(each.name for each in listed)
        raise SizetrackError(f"{arch.name} cannot be kept: the build is for {has}.")

    def age(each: Arch) -> int:
        return each.number or amd_age(each.name)[0]

    alike = sorted([each for each in vendors if each.is_ptx == arch.is_ptx] or vendors, key=age)
    if same := [each for each in alike if age(each) == age(arch)]:
        return same[:1]
    below = [each for each in alike if age(each) < age(arch)]
    return below[-1:] + alike[len(below) :][:1]


def _unneeded(build: Anatomy, keeping: Keeping) -> list[Portion]:
    """In vendors' libraries."""
    needed: dict[tuple[str, str], set[Arch]] = defaultdict(set)
    for module in build.coverage.modules:
        needed[module.path, module.component] |= keeping.needs(module.archs)
    return [
        portion
        for portion in build.portions
        if portion.role == "gpu"
        and means_for(build, portion) != "arch_list"
        and Arch.of(portion.arch).kind in ("sm", "compute")
        and Arch.of(portion.arch) not in needed[portion.file.path, portion.component]
    ]


def _toolkit_for(build: Anatomy, kept: set[Arch]) -> str:
    """Empty if the build's own can compile them."""
    first, last = toolkits_for(kept)
    if first > last:
        raise SizetrackError(
            f"No toolkit compiles {list_archs(arch.name for arch in kept)}: the newest of them "
            f"needs CUDA {spell_version(first)}, and the oldest {spell_version(last)} or earlier."
        )
    binaries = {portion.file.path: portion.binary for portion in build.own_images}.values()
    used = newest_of(v for binary in binaries if binary for v in binary.facts.cuda_versions)
    if used is None or first <= used <= last:
        return ""
    needed = (
        f"{spell_version(first)} or later" if used < first else f"{spell_version(last)} or earlier"
    )
    return f"That list needs CUDA {needed}, and this build was made with {spell_version(used)}."
