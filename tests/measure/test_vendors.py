import struct
import tracemalloc

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from sizetrack import advise, compare
from sizetrack.model.gpus.coverage import Coverage
from sizetrack.model.gpus.support import require
from sizetrack.model.saved import check_sums
from tests.builders.archives import measure, report
from tests.builders.elf import elf
from tests.builders.gpu import code, cubin
from tests.builders.vendors import fat_binary, metallib, offload_binary, spirv, zebin

KERNELS = {"add": 4000, "mul": 8000}
SYCL = "__CLANG_OFFLOAD_BUNDLE__sycl-spir64"
FAT = fat_binary(KERNELS, ["12.60.7", "bmg"])
SECTIONS = {
    SYCL: spirv(KERNELS) + bytes(8) + zstandard.compress(FAT) + zebin(KERNELS, (20, 1, 4)) + FAT,
    ".llvm.offloading": offload_binary("nvptx64-nvidia-cuda", "sm_80", cubin(KERNELS)) * 2,
}


def binary_of(data):
    found = report({"demo/file": data})
    check_sums(found)
    assert found.warnings == []
    return found.binaries[0]


def images(binary):
    return {arch: size.images for arch, size in binary.archs.items() if size.images}


def sycl_wheel(*devices):
    section = fat_binary(KERNELS, devices)
    return report(
        {"demo/lib.so": elf({".text": code("host", 900), "OFFLOAD_DEVICE_CODE": section})}
    )


def test_sycl_images_are_read_by_target_plain_or_compressed():
    binary = binary_of(elf({SYCL: SECTIONS[SYCL]}))
    assert images(binary) == {"spirv": 3, "xe_12.60.7": 2, "xe_bmg": 2, "xe_20.1.4": 1}
    assert {k.name: k.archs["spirv"] for k in binary.detail.kernels} == {
        "add": 12_000,
        "mul": 24_000,
    }
    assert {k.name: k.archs["xe_20.1.4"] for k in binary.detail.kernels} == KERNELS


def test_offload_binaries_are_read_by_target():
    targets = [
        ("nvptx64-nvidia-cuda", "sm_90a", cubin(KERNELS), 1),
        ("nvptx64-nvidia-cuda", "sm_80", b"BC", 2),
        ("amdgcn-amd-amdhsa", "gfx90a:xnack+", b"BC", 2),
        ("amdgcn-amd-amdhsa", "generic", b"BC", 2),
        ("x86_64-unknown-linux-gnu", "", b"host", 1),
    ]
    binary = binary_of(elf({".llvm.offloading": b"".join(offload_binary(*t) for t in targets)}))
    assert images(binary) == {"sm_90a": 1, "lto_80": 1, "gfx90a:xnack+": 1, "unknown_gpu": 1}
    assert {k.name: k.archs["sm_90a"] for k in binary.detail.kernels} == KERNELS


@pytest.mark.parametrize(("make", "arch"), [(metallib, "air"), (spirv, "spirv")])
def test_a_file_of_gpu_code_is_a_binary_with_its_kernels(make, arch):
    binary = binary_of(make(KERNELS))
    assert binary.archs[arch].bytes == binary.bytes
    assert {k.name: k.archs[arch] for k in binary.detail.kernels} == KERNELS


@pytest.mark.parametrize("data", [b"KPAK\1\0\0\0" + bytes(500), elf({SYCL: b"BC\xc0\xde" * 127})])
def test_what_cannot_be_read_is_gpu_code_of_unknown_target(data):
    assert binary_of(data).archs["unknown_gpu"].bytes == 508


def test_code_for_the_host_in_an_offload_section_is_no_gpu_code():
    assert images(binary_of(elf({f"{SYCL}_x86_64": spirv(KERNELS)}))) == {}


@given(
    st.sampled_from([*SECTIONS, "metal"]), st.integers(0, 30_000), st.binary(min_size=1, max_size=8)
)
def test_damage_loses_no_byte(section, at, noise):
    data = bytearray(SECTIONS.get(section) or metallib(KERNELS))
    at %= 200 if at % 2 else len(data)
    data[at : at + len(noise)] = noise
    check_sums(report({"file": elf({section: data}) if section in SECTIONS else data}))


def test_an_intel_arch_is_a_cause_is_watched_and_is_never_planned_away():
    old, new = sycl_wheel("12.60.7"), sycl_wheel("12.60.7", "bmg")
    cause = compare(old, new).causes[0]
    assert (cause.kind, cause.subject) == ("arch_added", "xe_bmg")
    assert Coverage.of(new).archs == {"spirv", "xe_12.60.7", "xe_bmg"}
    assert require(Coverage.of(new), "xe_bmg")[0] == "passed"
    advice = advise(new, target="1kB")
    drops = {each.subject: each for each in advice.advice if each.kind == "drop_arch"}
    assert drops.keys() == {"xe_12.60.7", "xe_bmg"}
    assert "TORCH_XPU_ARCH_LIST" in drops["xe_bmg"].how
    assert "would need other code" in drops["xe_bmg"].catch
    assert "drop_arch" not in [step.kind for step in advice.plan.steps]


def test_what_the_first_analyser_took_for_host_bytes_is_no_cause(monkeypatch):
    files = {"demo/lib.so": elf({SYCL: spirv(KERNELS)}), "demo/a.metallib": metallib(KERNELS)}
    changed = files | {"demo/lib.so": elf({SYCL: spirv(KERNELS), ".text": code("x", 800)})}
    with monkeypatch.context() as patch:
        patch.setattr("sizetrack.measure.formats.elf.holds_gpu_code", lambda name: False)
        patch.setattr("sizetrack.measure.formats._PREFIXES", (b"\x7fELF",))
        first = structs.replace(report(files), analyser="1")
    assert first.gpu_archs == set()
    for causes in (compare(first, report(changed)).causes, compare(report(changed), first).causes):
        assert (causes[0].kind, abs(causes[0].installed_delta) < 1000) == ("host_code", True)


def test_a_compressed_bundle_over_a_gibibyte_is_streamed():
    size, archs = 600 * 2**20, (b"gfx90a", b"gfx942")
    head = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", 2)
    for index, arch in enumerate(archs):
        name = b"hipv4-amdgcn-amd-amdhsa--" + arch
        head += struct.pack("<QQQ", 4096 + index * size, size, len(name)) + name
    packer = zstandard.ZstdCompressor(1).compressobj()
    packed = packer.compress(head.ljust(4096, b"\0"))
    for index in range(1200):
        packed += packer.compress(code(index, 8192).ljust(2**20, b"\0"))
    packed += packer.flush()
    data = b"CCOB" + struct.pack("<HHQQ8x", 3, 1, len(packed) + 32, 4096 + 2 * size) + packed
    tracemalloc.start()
    (binary,) = measure(data, "kernels.co").binaries
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [binary.archs[arch.decode()].expanded_bytes for arch in archs] == [size, size]
    assert peak < size / 4
