"""Files written by nvcc, clang and lld (see fixtures/cuda/build.sh), not by our own builders."""

from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from sizetrack import measure_file
from sizetrack.model.names import demangle
from sizetrack.model.saved import check_sums

FIXTURES = Path(__file__).parents[1] / "fixtures/cuda"
CUBIN_BYTES = {"sm_75": 6184, "sm_90a": 7472, "sm_100f": 11376}


def binary(name):
    found = measure_file(FIXTURES / name)
    check_sums(found)
    assert found.warnings == []
    return found.binaries[0]


@pytest.mark.parametrize(
    ("name", "codec"), [("libplain.so", "none"), ("liblz4.so", "lz4"), ("libzstd.so", "zstd")]
)
def test_archs_expand_to_the_cubins_that_nvcc_wrote(name, codec):
    found = binary(name)
    assert found.gpu_archs == {*CUBIN_BYTES, "compute_80"}
    assert {arch: found.archs[arch].expanded_bytes for arch in CUBIN_BYTES} == CUBIN_BYTES
    assert (found.facts.fatbin_codecs, found.facts.cuda_versions) == ([codec], ["13.0"])
    assert [demangle(kernel.name) for kernel in found.detail.kernels] == [
        "void demo::scale<double, 4>(double*, double)",
        "void demo::scale<float, 2>(float*, float)",
        "fill",
    ]


def test_sections_agree_with_pyelftools_own_reader():
    with (FIXTURES / "liblz4.so").open("rb") as file:
        sections = [s for s in ELFFile(file).iter_sections() if s["sh_type"] != "SHT_NOBITS"]
    found = binary("liblz4.so").sections
    assert {n: s.bytes for n, s in found.items() if n[0] != "["} == {
        s.name: s["sh_size"] for s in sections if s["sh_size"]
    }


def test_symbols_name_the_source_file_until_they_are_stripped():
    assert [unit.name for unit in binary("liblz4.so").detail.units] == ["kernels"]
    assert [unit.name for unit in binary("libzstd.so").detail.units] == ["[unnamed]"]


@pytest.mark.parametrize(
    ("name", "kind", "archs"),
    [
        ("liblto.a", "ar", {"sm_80", "lto_80"}),
        ("kernels.cubin", "elf", {"sm_86"}),
        ("kernels.fatbin", "fatbin", {"sm_89", "compute_89"}),
        ("kernels.dll", "pe", {"sm_89", "compute_89"}),
    ],
)
def test_other_containers_give_their_archs(name, kind, archs):
    assert (binary(name).format, binary(name).gpu_archs) == (kind, archs)


def test_an_offload_bundle_counts_its_code_objects():
    archs = binary("kernels.hipfb").archs
    assert (archs["gfx908"].bytes, archs["gfx90a"].bytes) == (2544, 3600)


def test_a_universal_file_is_split_by_slice():
    found = binary("universal.o")
    assert {name: size.bytes for name, size in found.slices.items()} == {
        "x86_64": 624,
        "arm64": 536,
    }
    assert "arm64/__TEXT,__text" in found.sections
