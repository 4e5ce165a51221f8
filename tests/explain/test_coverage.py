"""Which GPUs run a build, judged for each fatbin."""

import pytest

from sizetrack import advise
from sizetrack.model.archs import Arch, parse_archs
from sizetrack.model.gpus.coverage import Coverage
from tests.builders.archives import measure, report, thinned
from tests.builders.elf import elf
from tests.builders.gpu import Unit, fatbin, image, library, mangled
from tests.support.compilers import FOLDER, needs_nvcc, run


def unit(name, archs, size=40_000):
    return Unit(name, {mangled(f"demo::{name}"): size}, tuple(archs.split()))


def coverage(*units, **files):
    return Coverage.of(report({"demo/libdemo.so": library(*units)} | files))


def test_half_of_the_files_stopped_at_sm_80_is_a_hole_with_its_share_and_files():
    found = coverage(unit("first", "sm_80 sm_90"), unit("second", "sm_80"))
    hopper = found.on(90)
    assert (hopper.runs, hopper.missing_share, hopper.missing) == ("partly", 0.5, ["second"])
    assert (hopper.generation, found.archs) == ("Hopper", {"sm_80"})
    assert found.require("sm_90") == (
        False,
        "Only part of its code runs on sm_90 (H100, H200). "
        "50% of the code has no image for it, in 1 source file of 2 (second).",
    )


@pytest.mark.parametrize(
    ("general", "other", "gpu", "runs"),
    [
        ("sm_70 sm_80 sm_90", "sm_80 sm_90", 70, "native"),  # written for newer GPUs
        ("sm_80 sm_90 sm_100", "sm_90a", 100, "native"),  # for one GPU
        ("sm_70 sm_80 sm_90", "sm_80", 90, "partly"),
        ("sm_70 sm_80 sm_90", "sm_70 sm_90", 80, "partly"),
        ("sm_80 sm_90", "sm_80 compute_80", 90, "ptx"),
        ("sm_80 sm_90", "sm_80 sm_90", 89, "native"),
        ("sm_80 sm_90", "sm_80 sm_90", 100, "none"),
        ("sm_80 sm_87", "sm_80", 87, "partly"),
    ],
)
def test_code_for_other_gpus_only_is_no_hole(general, other, gpu, runs):
    assert coverage(unit("general", general), unit("other", other)).on(gpu).runs == runs


def test_kernels_that_later_generations_have_their_own_code_for_are_no_hole():
    units = (
        unit("common", "sm_70 sm_80 sm_90"),
        unit("gemm2", "sm_75 sm_80"),
        unit("gemm3", "sm_90a"),
    )
    assert coverage(*units).require("sm_90")[0]


def test_stubs_and_bundled_code_never_satisfy_an_arch():
    kernel = mangled("demo::k")
    stubbed = elf(
        {".nv_fatbin": fatbin(image("sm_80", {kernel: 40_000}), image("sm_90", {kernel: 64}))}
    )
    files = {"demo/libcupti.so.12": library(unit("probe", "sm_75 sm_90"))}
    found = Coverage.of(report({"demo/libdemo.so": stubbed} | files))
    assert [found.require(arch) for arch in ("sm_90", "sm_75")] == [
        (False, "It has only stubs for sm_90, and real code for sm_80."),
        (
            False,
            "Only linked-in or bundled libraries have sm_75; the project's own code has sm_80.",
        ),
    ]
    assert coverage(**files).archs == set()


def test_a_vendors_own_wheel_holds_its_own_code():
    files = {"nvidia/libcudnn.so.9": library(unit("conv", "sm_80"))}
    found = report(files, filename="nvidia_cudnn_cu12-9.1-py3-none-any.whl")
    assert Coverage.of(found).archs == {"sm_80"}


def test_of_siblings_the_best_counts_but_another_library_can_be_a_hole():
    old, new = (library(unit("ops", archs)) for archs in ("sm_80", "sm_80 sm_90"))
    assert (
        Coverage.of(report({"libx_cuda118.so": old, "libx_cuda128.so": new})).on(90).runs
        == "native"
    )
    other = library(unit("solver", "sm_80"))
    assert Coverage.of(report({"liblinalg.so": other, "libx.so": new})).on(90).runs == "partly"


def test_a_report_without_fatbins_is_judged_by_binary_and_says_so():
    advice = advise(thinned(report({"a.so": library(unit("ops", "sm_80"))})))
    assert [each.arch for each in advice.coverage if each.runs == "native"] == [
        "sm_89",
        "sm_86",
        "sm_80",
    ]
    assert "lists no fatbins" in advice.notes[-1]


def test_lost_gpus_come_newest_first_and_are_never_cut():
    archs = "sm_35 sm_50 sm_60 sm_70 sm_80 sm_90 sm_100"
    found = report({"a.so": library(unit("ops", f"{archs} sm_120"))})
    what_if = advise(found, [archs]).what_if
    numbers = [Arch.of(loss.arch).number for loss in what_if.losses]
    assert numbers == [103, 100, 90, 89, 86, 80, 75, 70, 61, 60, 52, 50, 37, 35]
    assert [loss.arch for loss in what_if.losses if f"{loss.arch} (" not in what_if.catch] == []


@pytest.mark.parametrize(
    ("dropped", "hurts"), [("compute_70", False), ("compute_70 compute_80", True)]
)
def test_future_gpus_need_only_some_ptx(dropped, hurts):
    found = report({"a.so": library(unit("ops", "sm_70 sm_80 compute_70 compute_80"))})
    assert ("GPUs newer than the build" in advise(found, [dropped]).what_if.catch) == hurts


@pytest.mark.parametrize(
    ("arch", "gpus"),
    [
        ("sm_80", [80, 86, 89]),
        ("sm_87", [87]),
        ("sm_70", [70, 75]),
        ("sm_100f", [100, 103]),
        ("sm_100a", [100]),
        ("compute_100f", [100, 103]),
        ("sm_101", [101, 110]),
        ("compute_103", [103, 110, 120, 121]),
    ],
)
def test_compatibility_follows_nvidias_rules_with_tegra_apart(arch, gpus):
    candidates = (70, 72, 75, 80, 86, 87, 89, 90, 100, 101, 103, 110, 120, 121)
    assert [gpu for gpu in candidates if Arch.of(arch).runs_on(gpu)] == gpus


def test_archs_are_read_as_cmake_and_pytorch_write_them():
    assert parse_archs(["80-real;90a-real;90-virtual"]) == ["sm_80", "sm_90a", "compute_90"]
    assert parse_archs(["Ampere blackwell"]) == ["sm_80", "sm_100", "sm_120"]
    assert parse_archs(["Ampere+PTX"], ["sm_86", "sm_80", "sm_90"]) == [
        "sm_80",
        "sm_86",
        "compute_86",
    ]


@needs_nvcc
@pytest.mark.xdist_group("compilers")
@pytest.mark.parametrize("arch", ["sm_90a", "sm_100f"])
def test_a_bare_cubin_keeps_its_suffix(arch):
    (FOLDER / "bare.cu").write_text("__global__ void k(int* p) { *p = 1; }")
    run("nvcc", "-cubin", f"-arch={arch}", "bare.cu", "-o", "bare.cubin")
    assert measure((FOLDER / "bare.cubin").read_bytes(), "bare.cubin").gpu_archs == {arch}
