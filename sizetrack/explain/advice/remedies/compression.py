"""Store the same code in fewer bytes. Savings come from trials on the build, if it has them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from sizetrack.archs import Arch
from sizetrack.explain.advice.options import Anatomy, Harm, Option
from sizetrack.explain.advice.portions import Effect, Portion
from sizetrack.measure.report import BARE, Binary
from sizetrack.quantities import Sizes
from sizetrack.sizes import format_size

# Without trials. docs/figures.md has their measurement.
_LZ4_SHARE, _DEFLATED_LZ4_SHARE = 0.25, 0.7  # of expanded bytes; of those
_ZSTD_SHARE = {"none": 0.5, "lz4": 0.55}  # of what deflate leaves of the images now
_FAST_ZSTD_SHARE, _BUNDLE_SHARE, _DEFLATED_HOST_SHARE = 0.75, 0.6, 0.25
_WORTH_RECOMPRESSING = 0.05

Guess = Callable[[Portion], Sizes]


def nvcc_flag(flag: str) -> str:
    return (
        f"Pass {flag} to nvcc: in CMAKE_CUDA_FLAGS, in TORCH_NVCC_FLAGS for PyTorch, "
        "or in NVCC_APPEND_FLAGS for any build."
    )


def compress_fatbins(build: Anatomy) -> Iterator[Option]:
    plain = [portion for portion in _cuda_images(build) if portion.codec == "none"]
    if not plain:
        return

    def guess(portion: Portion) -> Sizes:
        if _uses_cuda_13(portion):
            return _incompressible(_deflated(portion) * _FAST_ZSTD_SHARE)
        size = portion.expanded * _LZ4_SHARE
        return Sizes(round(size), round(size * _DEFLATED_LZ4_SHARE))

    effect, estimate = _tried(plain, lambda p: "zstd" if _uses_cuda_13(p) else "lz4", guess)
    size = format_size(Sizes.total(portion.sizes for portion in plain).installed)
    yield Option(
        "compress_fatbins",
        "",
        effect,
        Harm.NONE,
        f"Compress the {size} of the project's GPU code that is stored plain.",
        nvcc_flag("-Xfatbin -compress-all"),
        "The download gains little, and can grow: the archive already compresses these bytes.",
        estimate,
    )


def compress_for_size(build: Anatomy) -> Iterator[Option]:
    def guess(portion: Portion) -> Sizes:
        if portion.codec not in _ZSTD_SHARE:
            return portion.sizes  # its level cannot be seen
        return _incompressible(_deflated(portion) * _ZSTD_SHARE[portion.codec])

    images = _cuda_images(build)
    effect, estimate = _tried(images, lambda _: "zstd_size", guess)
    if all(left > 1 - _WORTH_RECOMPRESSING for left, _ in effect.values()):
        return
    is_new = any(not _has_zstd(portion) for portion in images)
    yield Option(
        "compress_for_size",
        "",
        effect,
        Harm.NEWER_DRIVER if is_new else Harm.NONE,
        "Compress the project's GPU code with zstd, at the level for size.",
        nvcc_flag("--compress-mode=size -Xfatbin -compress-all"),
        "It needs nvcc 12.8 or later, and users need a driver for CUDA 12.4 or later."
        if is_new
        else "Compiling takes longer. The build needs a driver that reads zstd already.",
        estimate,
        replaces="compress_fatbins",
    )


def compress_bundles(build: Anatomy) -> Iterator[Option]:
    def guess(portion: Portion) -> Sizes:
        return _incompressible(_deflated(portion) * _BUNDLE_SHARE)

    plain = [p for p in build.own_images if p.codec == "none" and p.arch.startswith("gfx")]
    if plain:
        effect, estimate = _tried(plain, lambda _: "bundle", guess)
        yield Option(
            "offload_compress",
            "",
            effect,
            Harm.NEWER_DRIVER,
            "Compress the project's ROCm code.",
            "Pass --offload-compress to hipcc: in CMAKE_HIP_FLAGS, or HIPCC_COMPILE_FLAGS_APPEND.",
            "It needs ROCm 6.2 or later, to build and to run.",
            estimate,
        )


def drop_gpu_debug_info(build: Anatomy) -> Iterator[Option]:
    def guess(portion: Portion) -> Sizes:
        return portion.sizes * (1 - portion.debug / max(portion.expanded, 1))

    if images := [portion for portion in build.own_images if portion.debug]:
        effect, estimate = _tried(images, lambda _: "no_debug", guess)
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
            estimate,
        )


def deflate_archive(build: Anatomy) -> Iterator[Option]:
    stored = [p for p in build.portions if p.file.stored and p.role != "header"]
    total = Sizes.total(portion.sizes for portion in stored).download
    if build.report.archive == BARE or total <= build.report.download_bytes * 0.1:
        return
    effect, guessed = {}, 0
    for portion in stored:
        tried = _trial_of(portion.binary, "deflate", "")
        if tried is None:
            guessed += portion.sizes.download
        share = tried.download / portion.file.bytes if tried else _deflate_guess(portion)
        effect[portion] = 1.0, share
    yield Option(
        "deflate_archive",
        "",
        effect,
        Harm.NONE,
        f"Compress the {format_size(total)} that the archive stores without compression.",
        "Repack it with deflate (wheel unpack, then wheel pack; or zip -9).",
        "Packing takes longer, and the file's hash changes.",
        estimate=guessed > total * _WORTH_RECOMPRESSING,
    )


def _tried(
    images: Iterable[Portion], change: Callable[[Portion], str], guess: Guess
) -> tuple[Effect, bool]:
    """The effect, and whether much of it is an estimate. A trial is of one binary and codec."""
    groups = defaultdict(list)
    for portion in images:
        groups[portion.file.path, portion.codec].append(portion)
    effect: dict[Portion, tuple[float, float]] = {}
    guessed = everything = 0
    for alike in groups.values():
        first, before = alike[0], Sizes.total(portion.sizes for portion in alike)
        after = _trial_of(first.binary, change(first), first.codec)
        everything += before.installed
        if after is None:
            after, guessed = Sizes.total(map(guess, alike)), guessed + before.installed
        installed = min(after.installed / max(before.installed, 1), 1)
        download = installed if first.file.stored else after.download / max(before.download, 1)
        effect |= dict.fromkeys(alike, (installed, download))
    return effect, guessed > everything * _WORTH_RECOMPRESSING


def _trial_of(binary: Binary | None, change: str, codec: str) -> Sizes | None:
    trials = binary.detail.trials if binary and binary.detail else ()
    return next((Sizes.of(t) for t in trials if (t.change, t.codec) == (change, codec)), None)


def _cuda_images(build: Anatomy) -> list[Portion]:
    return [each for each in build.own_images if Arch.of(each.arch).kind in ("sm", "compute")]


def _uses_cuda_13(portion: Portion) -> bool:
    """From then on nvcc's default codec is zstd."""
    versions = portion.binary.facts.cuda_versions if portion.binary else ()
    majors = [version.partition(".")[0] for version in versions]
    return any(major.isdigit() and int(major) >= 13 for major in majors)


def _has_zstd(portion: Portion) -> bool:
    codecs = portion.binary.facts.fatbin_codecs if portion.binary else ()
    return "zstd" in codecs or _uses_cuda_13(portion)


def _deflated(portion: Portion) -> float:
    if portion.file.stored:
        return portion.sizes.installed * _deflate_guess(portion)
    return portion.sizes.download


def _deflate_guess(portion: Portion) -> float:
    return {"lz4": _DEFLATED_LZ4_SHARE, "zstd": 1.0}.get(portion.codec, _DEFLATED_HOST_SHARE)


def _incompressible(size: float) -> Sizes:
    return Sizes(round(size), round(size))
