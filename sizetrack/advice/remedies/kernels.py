"""GPU code that one binary holds more than once."""

from collections import Counter
from collections.abc import Iterator

from sizetrack.advice.options import Anatomy, Harm, Option
from sizetrack.advice.portions import Portion, removing
from sizetrack.model.archs import FUTURE_GPU
from sizetrack.model.gpus.losses import Rebuilt
from sizetrack.model.gpus.modules import Loadable, Module, lists_fatbins
from sizetrack.model.quantities import Sizes
from sizetrack.model.report import RELOCATABLE_SECTION, Binary
from sizetrack.sizes import format_size
from sizetrack.text import count_of, shorten


def instantiate_once(build: Anatomy) -> Iterator[Option]:
    families: Counter[str] = Counter()
    effect: dict[Portion, tuple[float, float]] = {}
    names = set()
    own = set(build.own_images)
    for binary in build.report.binaries:
        # Older reports counted the relocatable copy of a kernel as a second instantiation.
        if binary.detail is None or (_has_relocatable_code(binary) and not lists_fatbins(binary)):
            continue
        kernels = binary.detail.kernels
        repeated = [k for k in kernels if k.wasted_bytes and build.ownership.is_own(k.component)]
        images = [portion for portion in build.portions_in(binary) if portion in own]
        images = [portion for portion in images if not portion.relocatable] or images
        if not (repeated and images):
            continue
        whole = Sizes.total(portion.sizes for portion in images)
        installed = sum(kernel.wasted_bytes for kernel in repeated) / max(whole.installed, 1)
        download = sum(kernel.wasted_download_bytes for kernel in repeated) / max(whole.download, 1)
        effect |= dict.fromkeys(images, (1 - installed, 1 - download))
        for kernel in repeated:
            families[kernel.family] += kernel.wasted_bytes
            names.add(kernel.name)
    for worst, size in families.most_common(1):
        yield Option(
            "instantiate_once",
            "",
            effect,
            Harm.REWRITE,
            f"Compile {count_of(len(names), 'kernel')} once instead of in several source files "
            f"of one binary. The worst family is {shorten(worst, 100)} ({format_size(size)}).",
            "Instantiate each in one source file, and launch it through a function.",
            "It takes a change to the code for each family.",
            estimate=True,
        )


def drop_relocatable_code(build: Anatomy) -> Iterator[Option]:
    """It is the input of a device link. Only a static archive has that link still to come."""
    portions, paths = [], set()
    for binary in build.report.binaries:
        inside = build.portions_in(binary)
        is_linked = any(p.role == "gpu" and not p.relocatable for p in inside)
        relocatable = [portion for portion in inside if portion.relocatable]
        if (
            relocatable
            and is_linked
            and binary.format != "ar"
            and not build.ownership.is_bundled(binary)
        ):
            portions += relocatable
            paths.add(binary.path)
    if not portions:
        return

    def is_gone(module: Module, offer: Loadable) -> bool:
        return offer.relocatable and module.path in paths

    catch = "Nothing reads it at run time: the linked image has the code for every GPU."
    rebuilt = Rebuilt.without(build.coverage, is_gone)
    holds_ptx = bool(rebuilt.losses) or rebuilt.loses_future_gpus
    if holds_ptx:
        catch = (
            "It holds the only PTX, which a build without -rdc keeps. If the section is removed: "
            + rebuilt.text
        )
    yield Option(
        "drop_relocatable_code",
        "",
        removing(portions),
        Harm.LOST_GPUS if holds_ptx else Harm.WORK,
        f"Drop the relocatable copy of the GPU code that -rdc leaves in __nv_relfatbin of "
        f"{count_of(len(paths), 'binary', 'binaries')}.",
        "Build without -rdc=true (CMake: CUDA_SEPARABLE_COMPILATION OFF) if no device function is "
        "called across source files. Or else, between the device link and the host link, run "
        "objcopy --remove-relocations .nvFatBinSegment --remove-section __nv_relfatbin on each "
        "compiled object.",
        catch,
        is_gone=is_gone,
        age=FUTURE_GPU,
    )


def _has_relocatable_code(binary: Binary) -> bool:
    return any(RELOCATABLE_SECTION in name for name in binary.sections)
