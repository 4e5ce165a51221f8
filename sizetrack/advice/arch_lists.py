"""A whole arch list, as each build system spells it."""

from collections.abc import Collection, Iterable

from sizetrack.model.archs import Arch, list_archs
from sizetrack.model.gpus.coverage import Coverage, amd_age
from sizetrack.model.report import Report

Flags = dict[str, str]  # by the compiler or the variable that takes them

_COMPILERS = ("nvcc", "hipcc")
_CUPY = "CUPY_NVCC_GENERATE_CODE"
_FOR_CUPY = (_CUPY, "HCC_AMDGPU_TARGET")


def spell(archs: Collection[Arch]) -> Flags:
    """A spelling that cannot say exactly this list is left out."""
    cuda = sorted((a for a in archs if a.kind), key=lambda a: (a.number, a.suffix, a.is_ptx))
    amd = sorted((arch.name for arch in archs if arch.is_amd), key=amd_age)
    flags = {}
    if cuda:
        flags["nvcc"] = gencodes(cuda)
        flags["CMAKE_CUDA_ARCHITECTURES"] = ";".join(_for_cmake(cuda))
        if all(_twin(arch) in cuda for arch in cuda if arch.is_ptx):
            cubins = (arch for arch in cuda if not arch.is_ptx)
            dotted = (arch.dotted + "+PTX" * (_twin(arch) in cuda) for arch in cubins)
            flags["TORCH_CUDA_ARCH_LIST"] = ";".join(dotted)
        flags[_CUPY] = ";".join(map(_code, cuda))
    if amd:
        flags["hipcc"] = " ".join(f"--offload-arch={name}" for name in amd)
        flags["CMAKE_HIP_ARCHITECTURES"] = flags["PYTORCH_ROCM_ARCH"] = ";".join(amd)
        flags["HCC_AMDGPU_TARGET"] = ",".join(amd)
    return flags


def gencodes(archs: Iterable[Arch]) -> str:
    return " ".join(f"-gencode {_code(arch)}" for arch in archs)


def flag_lines(coverage: Coverage, flags: Flags) -> list[str]:
    """Ready to paste, and only those that this project's build reads."""
    for_cupy = is_cupy(coverage.report)
    lines = [
        f"{name} {value}" if name in _COMPILERS else f'{"-D" * ("CMAKE" in name)}{name}="{value}"'
        for name, value in flags.items()
        if (name in _FOR_CUPY) == for_cupy
    ]
    if "nvcc" in flags and "TORCH_CUDA_ARCH_LIST" not in flags and not for_cupy:
        lines.append("PyTorch's arch list cannot ask for PTX without its cubin.")
    return lines


def is_cupy(report: Report) -> bool:
    """Its build sets nvcc's archs itself, from a variable of its own."""
    return report.package.partition("-")[0] == "cupy"


def list_without(coverage: Coverage, dropped: Collection[str]) -> frozenset[Arch]:
    return frozenset(arch for arch in coverage.arch_list if arch.name not in dropped)


def how_to_build(coverage: Coverage, archs: Collection[Arch]) -> str:
    head = f"Build for exactly {list_archs(arch.name for arch in archs)}:"
    return "\n".join([head, *flag_lines(coverage, spell(archs))])


def _for_cmake(archs: list[Arch]) -> Iterable[str]:
    """A bare number is a cubin and its PTX together."""
    return dict.fromkeys(
        _target(arch) + ("" if _twin(arch) in archs else "-virtual" if arch.is_ptx else "-real")
        for arch in archs
    )


def _code(arch: Arch) -> str:
    return f"arch=compute_{_target(arch)},code={arch.name}"


def _target(arch: Arch) -> str:
    return f"{arch.number}{arch.suffix}"


def _twin(arch: Arch) -> Arch:
    return Arch.of(f"{'sm' if arch.is_ptx else 'compute'}_{_target(arch)}")
