"""Which GPUs run a build, judged for each fatbin."""

import pytest

from sizetrack import advise
from sizetrack.model.archs import Arch, parse_archs
from sizetrack.model.gpus.coverage import Coverage
from sizetrack.model.gpus.support import RULE, by_generation, require, support_on, support_table
from tests.builders.archives import measure, report, thinned
from tests.builders.elf import elf
from tests.builders.gpu import Unit, fatbin, image, library, mangled
from tests.support.compilers import FOLDER, needs_nvcc, run


def unit(name, archs, size=40_000):
    return Unit(name, {mangled(f"demo::{name}"): size}, tuple(archs.split()))


def coverage(*units, **files):
    return Coverage.of(report({"demo/libdemo.so": library(*units)} | files))


def others(count, archs):
    return [unit(f"other{number}", archs) for number in range(count)]


def test_a_file_for_all_gpus_that_stops_early_fails_however_small():
    found = coverage(*others(7, "sm_80 sm_90"), unit("small", "sm_80", 300))
    hopper = support_on(found, 90)
    assert (hopper.runs, hopper.missing, hopper.generation) == ("partly", ["small"], "Hopper")
    assert found.archs == {"sm_80"}
    assert require(found, "sm_90") == (
        "failed",
        "Only part of its code is built for sm_90 (H100, H200). There is native code in 7 source "
        "files of 8. There is no code for it in 1 source file of 8 (small), so a launch there "
        f"fails. {RULE}",
    )


@pytest.mark.parametrize(
    ("general", "other", "gpu", "runs", "outcome", "missing"),
    [
        ("sm_70 sm_80 sm_90", "sm_80 sm_90", 70, "native", "passed", ["odd"]),
        ("sm_80 sm_90 sm_100", "sm_90a", 100, "native", "passed", ["odd"]),
        ("sm_70 sm_80 sm_90", "sm_70 sm_90", 80, "partly", "failed", ["odd"]),
        ("sm_80 sm_90", "sm_80 compute_80", 90, "ptx", "failed", []),
        ("sm_80 compute_80", "sm_80 compute_80", 90, "ptx", "failed", []),
        ("sm_80 sm_90", "sm_80 sm_90", 100, "none", "failed", ["odd", "other0", "other1"]),
        ("sm_80 sm_87", "sm_80", 87, "partly", "failed", ["odd"]),
    ],
)
def test_files_with_no_code_for_a_gpu_are_always_named(general, other, gpu, runs, outcome, missing):
    found = coverage(*others(2, general), unit("odd", other))
    support = support_on(found, gpu)
    assert (support.runs, require(found, f"sm_{gpu}")[0], support.missing) == (
        runs,
        outcome,
        missing,
    )
    assert ("(odd)" in support.text) == (missing == ["odd"] or other != general)


def test_half_of_the_files_for_other_gpus_cannot_be_judged_without_a_baseline():
    found = coverage(unit("first", "sm_90 sm_100"), unit("second", "sm_100"))
    outcome, text = require(found, "sm_90")
    assert (outcome, support_on(found, 90).runs, "(second)" in text) == ("unjudged", "partly", True)
    assert require(found, "sm_90", known={"sm_90"})[0] == "passed"


def test_ptx_is_said_to_need_a_new_driver():
    text = support_on(coverage(unit("ops", "sm_80 compute_80")), 90).text
    assert "a driver as new as the toolkit" in text


def test_a_library_that_chooses_among_one_arch_fatbins_supports_each():
    archs = ["sm_75", "sm_80", "sm_90", "sm_100"]
    found = coverage(*(unit(f"{arch}_{n}", arch) for arch in archs for n in range(5)))
    assert [require(found, arch)[0] for arch in (*archs, "sm_120")] == ["passed"] * 4 + ["failed"]
    assert "the program must choose" in support_on(found, 90).text


def test_rubin_has_its_own_row_and_does_not_split_blackwells():
    rows = by_generation(support_table(coverage(unit("ops", "sm_100 sm_107 sm_120"))))
    assert [name for name, _ in rows[:2]] == ["Rubin", "Blackwell (DGX Spark, RTX 50, B300, B200)"]


@pytest.mark.parametrize(
    ("arch", "gpus"),
    [
        ("gfx11-generic", ["gfx1100", "gfx1151"]),
        ("gfx9-4-generic", ["gfx942", "gfx950"]),
        ("gfx10-3-generic", ["gfx1030"]),
        ("gfx12-generic", ["gfx1201"]),
        ("gfx90a", ["gfx90a", "gfx90a:xnack+"]),
        ("gfx90a:xnack-", ["gfx90a"]),
        ("gfx90a:sramecc+:xnack+", ["gfx90a:xnack+"]),
    ],
)
def test_amds_generic_targets_and_modes_follow_llvms_guide(arch, gpus):
    candidates = "gfx90a gfx90a:xnack+ gfx942 gfx950 gfx1030 gfx1100 gfx1151 gfx1201"
    assert [gpu for gpu in candidates.split() if Arch.of(arch).runs_on(gpu)] == gpus


def test_stubs_and_bundled_code_never_satisfy_an_arch():
    kernel = mangled("demo::k")
    stubbed = elf(
        {".nv_fatbin": fatbin(image("sm_80", {kernel: 40_000}), image("sm_90", {kernel: 64}))}
    )
    files = {"demo/libcupti.so.12": library(unit("probe", "sm_75 sm_90"))}
    found = Coverage.of(report({"demo/libdemo.so": stubbed} | files))
    assert [require(found, arch) for arch in ("sm_90", "sm_75")] == [
        ("failed", "It has only stubs for sm_90 (the file of demo::k), and real code for sm_80."),
        (
            "failed",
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
    siblings = Coverage.of(report({"libx_cuda118.so": old, "libx_cuda128.so": new}))
    other = library(unit("solver", "sm_80"))
    strangers = Coverage.of(report({"liblinalg.so": other, "libx.so": new}))
    assert [support_on(each, 90).runs for each in (siblings, strangers)] == ["native", "partly"]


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
    assert numbers == [107, 103, 100, 90, 89, 86, 80, 75, 70, 61, 60, 52, 50, 37, 35]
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
    assert parse_archs(["Rubin;Ampere+Tegra+PTX"]) == ["sm_107", "sm_87", "compute_87"]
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


def test_required_ptx_must_be_in_every_file_that_is_for_all_gpus():
    holed = coverage(*others(9, "sm_80"), unit("only", "sm_80 compute_80"))
    outcome, text = require(holed, "compute_80")
    assert (outcome, "9 source files of 10" in text) == ("failed", True)
    whole = coverage(*others(9, "sm_80 sm_90 compute_90"), unit("hopper", "sm_90a"))
    assert require(whole, "compute_90")[0] == "passed"
