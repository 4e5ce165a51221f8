"""The names of the sections that hold nothing but GPU code, in any binary format."""

import re

# PE cuts a name to eight characters.
_VENDORS = re.compile(r"\.nv_fatb(in)?|__nv_rel(fatbin)?|__nv_fatbin|\.hip_fat(bin)?")
_OFFLOADING = re.compile(
    r"\.llvm\.offloading|OFFLOAD_(DEVICE_CODE)?|__CLANG_"
    r"|__CLANG_OFFLOAD_BUNDLE__[a-z]+-(spirv?64(?!_x86|_fpga)|nvptx|amdgcn).*"
)


def holds_gpu_code(section: str) -> bool:
    return bool(_VENDORS.fullmatch(section)) or holds_any_image(section)


def holds_any_image(section: str) -> bool:
    """An offloading compiler puts there what its back end gave it, be that bitcode or text."""
    return bool(_OFFLOADING.fullmatch(section))
