"""Store the same code in fewer bytes. Only what a trial on the build showed is offered."""

from collections.abc import Callable, Iterable, Iterator

from sizetrack.advice.arch_lists import is_cupy
from sizetrack.advice.options import Anatomy, Harm, Option
from sizetrack.advice.portions import Effect, Portion
from sizetrack.model.archs import Arch
from sizetrack.model.gpus.toolkits import (
    COMPRESS_MODE_TOOLKIT,
    CONCAT_TOOLKIT,
    OLDEST,
    ZSTD_TOOLKIT,
    Version,
    newest_of,
    spell_version,
)
from sizetrack.model.grouping import grouped
from sizetrack.model.quantities import Sizes
from sizetrack.model.report import Binary
from sizetrack.sizes import format_size

_WORTH_RECOMPRESSING = 0.05
_MUCH_STORED = 0.1  # of the download


def nvcc_flag(build: Anatomy, flag: str) -> str:
    if is_cupy(build.report):
        return f'Set NVCC="nvcc {flag}", or NVCC_APPEND_FLAGS, for CuPy\'s build.'
    return (
        f"Pass {flag} to nvcc: in CMAKE_CUDA_FLAGS, in TORCH_NVCC_FLAGS for PyTorch, "
        "or in NVCC_APPEND_FLAGS for any build."
    )


def compress_fatbins(build: Anatomy) -> Iterator[Option]:
    plain = [portion for portion in _cuda_images(build) if portion.codec == "none"]
    effect = _tried(plain, lambda portion: "zstd" if _uses_cuda_13(portion) else "lz4")
    if not effect:
        return
    size = format_size(Sizes.total(portion.sizes for portion in plain).installed)
    yield Option(
        "compress_fatbins",
        "",
        effect,
        Harm.NONE,
        f"Compress the {size} of the project's GPU code that is stored plain.",
        nvcc_flag(build, "-Xfatbin -compress-all"),
        "The download gains little, and can grow: the archive already compresses these bytes.",
    )


def compress_for_size(build: Anatomy) -> Iterator[Option]:
    images = _cuda_images(build)
    effect = _tried(images, lambda _: "zstd_size")
    if all(left > 1 - _WORTH_RECOMPRESSING for left, _ in effect.values()):
        return
    is_new = any(not _has_zstd(portion) for portion in images)
    yield Option(
        "compress_for_size",
        "",
        effect,
        Harm.NEWER_DRIVER if is_new else Harm.NONE,
        "Compress the project's GPU code with zstd, at the level for size.",
        nvcc_flag(build, "--compress-mode=size -Xfatbin -compress-all"),
        _needs(COMPRESS_MODE_TOOLKIT, "users need a driver for CUDA 12.4 or later")
        if is_new
        else "Compiling takes longer. The build needs a driver that reads zstd already.",
        replaces="compress_fatbins",
        toolkit=COMPRESS_MODE_TOOLKIT,
    )


def concatenate(build: Anatomy) -> Iterator[Option]:
    effect = _tried(_cuda_images(build), lambda _: "concat")
    if any(left < 1 - _WORTH_RECOMPRESSING for left, _ in effect.values()):
        yield Option(
            "concatenate",
            "",
            effect,
            Harm.UNPLANNED,
            "Compress the images of each source file together, since they have much in common.",
            nvcc_flag(build, "--concat"),
            _needs(CONCAT_TOOLKIT, "a driver as new: one for CUDA 13.0 finds no image"),
            estimate=True,
            toolkit=CONCAT_TOOLKIT,
        )


def compress_bundles(build: Anatomy) -> Iterator[Option]:
    plain = [p for p in build.own_images if p.codec == "none" and p.arch.startswith("gfx")]
    if effect := _tried(plain, lambda _: "bundle"):
        yield Option(
            "offload_compress",
            "",
            effect,
            Harm.NEWER_DRIVER,
            "Compress the project's ROCm code.",
            "Pass --offload-compress to hipcc: in CMAKE_HIP_FLAGS, or HIPCC_COMPILE_FLAGS_APPEND.",
            "It needs ROCm 6.2 or later, to build and to run.",
        )


def drop_gpu_debug_info(build: Anatomy) -> Iterator[Option]:
    images = [portion for portion in build.own_images if portion.debug]
    if effect := _tried(images, lambda _: "no_debug"):
        yield Option(
            "drop_gpu_debug_info",
            "",
            effect,
            Harm.TO_DEVELOPERS,
            "Drop the debug information inside the project's GPU code.",
            "Remove -g from the flags of hipcc."
            if images[0].arch.startswith("gfx")
            else "Remove -lineinfo (--generate-line-info) and -G from the flags of nvcc: "
            "CMAKE_CUDA_FLAGS, TORCH_NVCC_FLAGS, or an extension's extra_compile_args.",
            "Profilers and compute-sanitizer lose source lines.",
        )


def deflate_archive(build: Anatomy) -> Iterator[Option]:
    effect = {
        portion: (1.0, portion.file.deflated_bytes / portion.file.bytes)
        for portion in build.portions
        if portion.file.deflated_bytes and portion.role != "header"
    }
    total = Sizes.total(portion.sizes for portion in effect).download
    if total <= build.report.download_bytes * _MUCH_STORED:
        return
    yield Option(
        "deflate_archive",
        "",
        effect,
        Harm.NONE,
        f"Compress the {format_size(total)} that the archive stores without compression.",
        "Repack it with deflate (wheel unpack, then wheel pack; or zip -9).",
        "Packing takes longer, and the file's hash changes.",
    )


def _needs(toolkit: Version, driver: str) -> str:
    return f"It needs nvcc {spell_version(toolkit)} or later, and {driver}."


def _tried(images: Iterable[Portion], change: Callable[[Portion], str]) -> Effect:
    """A trial is of one binary and codec. Images that have none stay as they are."""
    groups = grouped(images, lambda portion: (portion.file.path, portion.codec))
    effect: dict[Portion, tuple[float, float]] = {}
    for alike in groups.values():
        first, before = alike[0], Sizes.total(portion.sizes for portion in alike)
        if after := _trial_of(first.binary, change(first), first.codec):
            installed = min(after.installed / max(before.installed, 1), 1)
            download = installed if first.file.stored else after.download / max(before.download, 1)
            effect |= dict.fromkeys(alike, (installed, download))
    return effect


def _trial_of(binary: Binary | None, change: str, codec: str) -> Sizes | None:
    trials = binary.detail.trials if binary and binary.detail else ()
    return next((Sizes.of(t) for t in trials if (t.change, t.codec) == (change, codec)), None)


def _cuda_images(build: Anatomy) -> list[Portion]:
    return [each for each in build.own_images if Arch.of(each.arch).kind in ("sm", "compute")]


def _uses_cuda_13(portion: Portion) -> bool:
    """From then on nvcc's default codec is zstd."""
    versions = portion.binary.facts.cuda_versions if portion.binary else ()
    return (newest_of(versions) or OLDEST) >= ZSTD_TOOLKIT


def _has_zstd(portion: Portion) -> bool:
    codecs = portion.binary.facts.fatbin_codecs if portion.binary else ()
    return "zstd" in codecs or _uses_cuda_13(portion)
