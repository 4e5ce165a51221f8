"""Build one of AMD's targets that serves several. The rules are those of LLVM's guide."""

from collections.abc import Iterator

from sizetrack.advice.arch_lists import how_to_build, list_without, spell
from sizetrack.advice.options import Anatomy, Harm, Option
from sizetrack.advice.portions import removing
from sizetrack.model.archs import AMD_FAMILIES, Arch, list_archs
from sizetrack.model.grouping import grouped


def merge_modes(build: Anatomy) -> Iterator[Option]:
    for processor, modes in grouped(_listed(build), lambda arch: arch.processor).items():
        catch = "Code that runs in either mode can be a little slower."
        yield from _in_place_of(build, modes, processor, "merge_modes", Harm.WORK, catch)


def use_generic_targets(build: Anatomy) -> Iterator[Option]:
    for generic, processors in AMD_FAMILIES.items():
        members = [arch for arch in _listed(build) if arch.processor in processors]
        if len({arch.processor for arch in members}) > 1:
            catch = (
                "It needs a ROCm that has code object version 6, to build and to run. "
                "Instructions that only some of these GPUs have cannot be used."
            )
            yield from _in_place_of(
                build, members, generic, "generic_target", Harm.NEWER_DRIVER, catch
            )


def _listed(build: Anatomy) -> list[Arch]:
    return sorted(arch for arch in build.coverage.arch_list if arch.is_amd)


def _in_place_of(
    build: Anatomy, archs: list[Arch], target: str, kind: str, harm: Harm, catch: str
) -> Iterator[Option]:
    """The new target is taken to be as large as the largest of those that it stands for."""
    names = {arch.name for arch in archs}
    images = grouped((p for p in build.own_images if p.arch in names), lambda p: p.arch).values()
    _, *spare = sorted(images, key=lambda each: -sum(p.sizes.installed for p in each)) or [[]]
    if spare:
        left = list_without(build.coverage, names) | {Arch.of(target)}
        yield Option(
            kind,
            target,
            removing(portion for each in spare for portion in each),
            harm,
            f"Build for {target} in place of {list_archs(names)}: it runs on all of them.",
            how_to_build(build.coverage, left),
            catch,
            estimate=True,
            drops=frozenset(names),
            adds=frozenset([target]),
            flags=spell(left),
        )
