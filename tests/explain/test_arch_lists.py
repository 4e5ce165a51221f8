"""Advice gives whole arch lists, and building with them gives what it promised."""

import shlex

import pytest

from sizetrack import advise
from sizetrack.advice.arch_lists import spell
from sizetrack.errors import SizetrackError
from sizetrack.model.archs import Arch
from tests.builders.archives import report
from tests.builders.elf import elf
from tests.builders.gpu import Unit, cubin, library, mangled, offload_bundle
from tests.support.compilers import (
    CUDA_SOURCES,
    FOLDER,
    PLAIN,
    build,
    link,
    needs_nvcc,
    needs_program,
    run,
)


def built_for(archs, filename="demo-1.0-py3-none-any.whl", **files):
    units = [Unit(name, {mangled(f"demo::{name}"): 50_000}, archs.split()) for name in ("a", "b")]
    return report({"demo/libdemo.so": library(*units)} | files, filename=filename)


def remedies(found, *kinds):
    return {each.subject: each for each in advise(found).advice if each.kind in kinds}


def test_dropping_a_cubin_keeps_its_ptx_in_each_spelling_that_can_say_so():
    remedy = remedies(built_for("sm_80 sm_90 compute_90"), "drop_arch")["sm_90"]
    assert remedy.flags == {
        "nvcc": "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=compute_90",
        "CMAKE_CUDA_ARCHITECTURES": "80-real;90-virtual",
        "CUPY_NVCC_GENERATE_CODE": "arch=compute_80,code=sm_80;arch=compute_90,code=compute_90",
    }
    assert '-DCMAKE_CUDA_ARCHITECTURES="80-real;90-virtual"' in remedy.how
    other = remedies(built_for("sm_80 sm_90 compute_90"), "drop_arch")["sm_80"].flags
    assert (other["CMAKE_CUDA_ARCHITECTURES"], other["TORCH_CUDA_ARCH_LIST"]) == ("90", "9.0+PTX")


def test_no_advice_adds_a_cubin_or_leaves_no_gpu_code():
    only_ptx = remedies(built_for("compute_61 compute_75"), "drop_ptx", "drop_arch")
    assert {name: each.flags["CMAKE_CUDA_ARCHITECTURES"] for name, each in only_ptx.items()} == {
        "compute_61": "75-virtual"
    }
    mixed = remedies(built_for("sm_80 compute_75"), "drop_ptx")[""]
    assert mixed.flags["CMAKE_CUDA_ARCHITECTURES"] == "80-real"
    assert remedies(built_for("sm_80"), "drop_arch") == {}


def test_cupy_is_given_its_own_variable():
    how = remedies(built_for("sm_70 sm_80", "cupy_cuda12x-1-py3-none-any.whl"), "drop_arch")[
        "sm_70"
    ].how
    assert how.splitlines()[1:] == ['CUPY_NVCC_GENERATE_CODE="arch=compute_80,code=sm_80"']


def test_a_what_if_does_not_count_a_bundled_library():
    nccl = library(Unit("reduce", {"ncclAllReduce": 90_000}, ("sm_70", "sm_80")))
    found = built_for("sm_70 sm_80", **{"demo/libnccl.so.2": nccl})
    sizes = {binary.name: binary.archs["sm_70"].bytes for binary in found.binaries}
    what_if = advise(found, ["sm_70"]).what_if
    assert what_if.installed_saving == sizes["libdemo.so"]
    assert [(e.means, e.installed_saving) for e in what_if.beyond] == [
        ("bundled", sizes["libnccl.so.2"])
    ]


def test_only_my_gpus_estimates_what_the_build_lacks_and_says_so():
    what_if = advise(built_for("sm_50 sm_60 sm_70 sm_75"), keep_archs=["5.2;7.0;7.5"]).what_if
    real = built_for("sm_52 sm_70 sm_75")
    assert what_if.installed_bytes == pytest.approx(real.installed_bytes, rel=0.01)
    assert (what_if.estimated, what_if.flags["TORCH_CUDA_ARCH_LIST"]) == (["sm_52"], "5.2;7.0;7.5")
    assert "sm_52 estimated from" in what_if.text
    assert [loss.arch for loss in what_if.losses] == ["sm_61", "sm_60", "sm_50"]


@pytest.mark.parametrize(
    ("kept", "message"), [("3.7;10.0", "No toolkit compiles"), ("gfx90a", "cannot be kept")]
)
def test_a_list_that_cannot_be_built_is_refused(kept, message):
    with pytest.raises(SizetrackError, match=message):
        advise(built_for("sm_70"), keep_archs=[kept])


def test_amds_modes_are_two_targets_that_one_can_stand_for():
    targets = "gfx90a:xnack+", "gfx90a:xnack-", "gfx1100", "gfx1101"
    bundle = offload_bundle({target: cubin({"k": 50_000}, target) for target in targets})
    found = report({"demo/libdemo.so": elf({".hip_fatbin": bundle})})
    assert found.gpu_archs == set(targets)
    assert remedies(found, "instantiate_once") == {}
    merged = remedies(found, "merge_modes", "generic_target")
    assert {name: each.flags["PYTORCH_ROCM_ARCH"] for name, each in merged.items()} == {
        "gfx90a": "gfx90a;gfx1100;gfx1101",
        "gfx11-generic": "gfx90a:xnack+;gfx90a:xnack-;gfx11-generic",
    }
    assert "hipcc --offload-arch=gfx90a --offload-arch=gfx1100" in merged["gfx90a"].how


def with_nvcc(flags):
    return build("nvcc", {"second": (*shlex.split(flags["nvcc"]), *PLAIN)})


def with_cmake(flags):
    folder, archs = FOLDER / "cmake", flags["CMAKE_CUDA_ARCHITECTURES"]
    folder.mkdir(exist_ok=True)
    (folder / "second.cu").write_text(CUDA_SOURCES["second"])
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(demo CUDA)\n"
        "add_library(demo OBJECT second.cu)\n"
        "target_compile_options(demo PRIVATE -std=c++17 -O1 --no-compress -Xcompiler=-fPIC)\n"
    )
    run("cmake", "-S", folder, "-B", folder / "build", f"-DCMAKE_CUDA_ARCHITECTURES={archs}")
    run("cmake", "--build", folder / "build")
    return link(list(folder.glob("build/CMakeFiles/demo.dir/*.o")))


@needs_nvcc
@needs_program("cmake")
@pytest.mark.slow
@pytest.mark.xdist_group("compilers")
@pytest.mark.parametrize("rebuild", [with_nvcc, with_cmake])
@pytest.mark.parametrize(
    ("question", "promised"),
    [
        ({"drop_archs": ["sm_90"]}, {"sm_80", "sm_86", "compute_90"}),
        ({"keep_archs": ["9.0+PTX"]}, {"sm_90", "compute_90"}),
    ],
    ids=["drop", "keep"],
)
def test_building_with_the_list_gives_its_archs_and_its_saving(rebuild, question, promised):
    old = report(with_nvcc(spell([*map(Arch.of, ("sm_80", "sm_86", "sm_90", "compute_90"))])))
    what_if = advise(old, **question).what_if
    new = report(rebuild(what_if.flags))
    assert new.gpu_archs == promised
    assert what_if.installed_saving == pytest.approx(
        old.installed_bytes - new.installed_bytes, rel=0.05
    )
