import zipfile

import pytest
import zstandard
from msgspec import structs

from sizetrack import advise
from sizetrack.errors import SizetrackError
from sizetrack.model.archs import parse_arch, parse_archs
from tests.builders.archives import measure, report, wheel
from tests.builders.elf import elf
from tests.builders.gpu import Unit, code, cubin, fatbin, library, mangled, offload_bundle

OURS = Unit("ops", {mangled("demo::add"): 50_000}, ("sm_37", "sm_60", "sm_70", "sm_75"))
CUDNN = Unit("conv", {mangled("cudnn::conv"): 90_000}, ("sm_35", "sm_60", "sm_61", "sm_70"))


def remedies(found):
    return {(remedy.kind, remedy.subject): remedy for remedy in advise(found).advice}


def outcomes(archs, dropped):
    found = report({"a.so": library(Unit("ops", {"k": 9000}, archs))})
    return {loss.arch: loss.outcome for loss in advise(found, dropped).what_if.losses}


def test_an_archs_saving_is_split_between_the_arch_list_and_nvprune():
    remedy = remedies(report({"a.so": library(OURS, CUDNN)}))["drop_arch", "sm_70"]
    shares = {share.means: share.installed_saving for share in remedy.shares}
    assert shares == {"arch_list": len(OURS.image("sm_70")), "nvprune": len(CUDNN.image("sm_70"))}
    assert remedy.catch == (
        "In cuDNN, sm_75 (T4, RTX 20) would have no code to run. "
        "sm_70 (V100) would have no code to run."
    )


def test_pruning_keeps_an_arch_that_a_supported_gpu_depends_on():
    remedy = remedies(report({"a.so": library(OURS, CUDNN)}))["prune_library", "cuDNN"]
    assert remedy.installed_saving == len(CUDNN.image("sm_61"))  # sm_35 is what a K80 runs
    assert "code=sm_35" in remedy.how


@pytest.mark.parametrize(
    ("archs", "dropped", "expected"),
    [
        (("sm_70", "sm_75"), ["sm_75"], {"sm_75": "fallback"}),
        (("sm_70", "sm_75"), ["sm_70"], {"sm_70": "unsupported"}),
        (("sm_60", "sm_70", "compute_60"), ["sm_70"], {"sm_70": "jit", "sm_75": "jit"}),
        (("sm_100a", "sm_103a"), ["sm_103a"], {"sm_103": "unsupported"}),
        (("sm_100f", "sm_103"), ["sm_103"], {"sm_107": "fallback", "sm_103": "fallback"}),
        (
            ("sm_103", "compute_103"),
            ["compute_103"],
            {"sm_120": "unsupported", "sm_121": "unsupported"},
        ),
    ],
)
def test_lost_gpus_allow_for_the_same_major_and_for_ptx(archs, dropped, expected):
    assert outcomes(archs, dropped) == expected


def test_what_if_matches_really_dropping_the_archs():
    before = report({"a.so": library(OURS)})
    after = report({"a.so": library(Unit("ops", OURS.kernels, ("sm_70", "sm_75")))})
    what_if = advise(before, ["sm_37", "6.0", "sm_60"]).what_if
    assert what_if.installed_bytes == what_if.largest_binary_bytes == after.installed_bytes
    assert what_if.download_bytes == pytest.approx(after.download_bytes, rel=0.01)


def test_dropping_an_arch_that_is_not_there_lists_those_that_are():
    with pytest.raises(SizetrackError, match="has no sm_80; it has sm_37, sm_60, sm_70 and sm_75"):
        advise(report({"a.so": library(OURS)}), ["sm_80"])


def test_stripping_is_advised_where_it_helps_and_ruled_out_where_it_does_not():
    whole, stripped = (
        report({"a.so": library(debug=90_000)}),
        report({"a.so": library(stripped=True)}),
    )
    assert remedies(whole)["strip", ""].installed_saving == pytest.approx(
        whole.installed_bytes - stripped.installed_bytes, rel=0.01
    )
    assert advise(whole).will_not_help == []
    useless = advise(report({"a.so": library(OURS, debug=2000)})).will_not_help
    assert [remedy.kind for remedy in useless] == ["strip", "optimise_host_code"]


def test_each_kind_of_waste_gets_its_remedy_ranked_and_estimates_are_marked():
    data = library(
        OURS,
        Unit("again", OURS.kernels, OURS.archs),
        Unit("ptx", {"p": 9000}, ("compute_75",)),
        CUDNN,
    )
    advice = advise(
        measure(wheel({"a.so": data, "a.so.1": data}, zipfile.ZIP_STORED), trials=True)
    ).advice
    estimates = {remedy.kind for remedy in advice if remedy.estimate}
    assert estimates == {"unlink_library", "instantiate_once"}
    assert {remedy.kind for remedy in advice} - estimates == {
        "compress_fatbins",
        "compress_for_size",
        "deflate_archive",
        "drop_arch",
        "drop_ptx",
        "prune_library",
        "remove_duplicates",
    }
    worth = [max(remedy.installed_saving, remedy.download_saving) for remedy in advice]
    assert worth == sorted(worth, reverse=True)
    assert all(remedy.how and remedy.catch for remedy in advice)


def test_remedies_can_be_ranked_by_download():
    saved = [
        r.download_saving
        for r in advise(report({"a.so": library(OURS, CUDNN)}), size="download").advice
    ]
    assert saved == sorted(filter(None, saved), reverse=True)


def test_a_trace_of_helper_kernels_supports_no_gpu_and_loses_none():
    helpers = library(Unit("profiler", {"p": 8}, ("sm_35", "sm_60")))
    found = report(
        {"a.so": library(Unit("ops", {"k": 900_000}, ("sm_60", "sm_61"))), "b.so": helpers}
    )
    assert found.own_archs == {"sm_60", "sm_61"}
    assert [loss.arch for loss in advise(found, ["sm_60"]).what_if.losses] == ["sm_60"]


def test_a_torch_arch_list_can_be_pasted():
    assert parse_archs(["7.5;8.0 9.0+PTX"]) == ["sm_75", "sm_80", "sm_90", "compute_90"]


def test_each_limit_is_held_against_its_own_size():
    found = report({"a.so": library(OURS), "b": "x" * 999})
    rooms = {room.name: room.headroom_bytes for room in advise(found).headroom}
    assert rooms["pypi"] == 104_857_600 - found.download_bytes
    assert rooms["lambda"] == 262_144_000 - found.installed_bytes
    assert rooms["link"] == 2**31 - found.binaries[0].facts.mapped_span


@pytest.mark.parametrize(
    ("typed", "arch"),
    [
        ("SM80", "sm_80"),
        ("8.6", "sm_86"),
        (" 9.0a", "sm_90a"),
        ("120", "sm_120"),
        ("compute_80", "compute_80"),
        ("GFX90A", "gfx90a"),
    ],
)
def test_archs_are_read_as_people_type_them(typed, arch):
    assert parse_arch(typed) == arch


def test_bundled_files_are_left_out_and_never_get_compiler_flags():
    driver = library(Unit("memset", {"k": 90_000}, ("sm_70", "sm_80", "compute_80")))
    advice = advise(report({"demo.libs/libcuda-43c1b388.so.570.1": driver})).advice
    assert [(remedy.kind, remedy.subject) for remedy in advice] == [
        ("unlink_library", "CUDA driver")
    ]


def test_the_copy_that_has_the_soname_stays():
    foo = library(host={"foo": 90_000})
    copies = report({f"demo/libfoo.so{v}": foo for v in ("", ".17", ".17.1.0")})
    facts = structs.replace(copies.binaries[0].facts, soname="libfoo.so.17")
    named = [structs.replace(binary, facts=facts) for binary in copies.binaries]
    found = remedies(structs.replace(copies, binaries=named))
    assert "repeats demo/libfoo.so.17, which stays" in found["remove_duplicates", ""].text


def test_files_that_no_installation_uses_are_left_out_by_type():
    sizes = {
        "demo/fast.c": ("drop_generated_sources", 50_000),
        "demo/tests/data.npy": ("drop_tests", 60_000),
    }
    extension = library(host={"f": 9000})
    files = {path: code(path, size) for path, (_, size) in sizes.items()}
    files |= {f"demo/fast.cpython-{n}-x86_64-linux-gnu.so": extension + bytes(n) for n in (37, 38)}
    found = remedies(report(files, filename="demo-1.0-cp38-cp38-linux_x86_64.whl"))
    expected = dict(sizes.values()) | {"drop_other_pythons": len(extension) + 37}
    assert {kind: found[kind, ""].installed_saving for kind in expected} == expected


def test_siblings_are_one_finding_and_no_kernel_of_theirs_is_called_a_copy():
    builds = {f"libx_cuda{n}.so": library(OURS, host={"f": n}) for n in (118, 121, 124, 128)}
    found = remedies(report(builds))
    spare = len(builds["libx_cuda121.so"]) + len(builds["libx_cuda124.so"])
    assert found["fewer_siblings", "libx"].installed_saving == spare
    assert ("instantiate_once", "") not in found


def test_relocatable_code_is_a_finding_of_its_own():
    images = fatbin(OURS.image("sm_70"))
    found = remedies(report({"a.so": elf({".nv_fatbin": images, "__nv_relfatbin": images})}))
    assert found["drop_relocatable_code", ""].installed_saving == len(images)
    assert ("instantiate_once", "") not in found


@pytest.mark.parametrize("codec", ["none", "lz4"])
def test_compression_is_measured_on_the_build(codec):
    data = wheel({"a.so": library(Unit("ops", {"k": 900_000}, codec=codec))})
    found = remedies(measure(data, trials=True))["compress_for_size", ""]
    real = len(zstandard.compress(cubin({"k": 900_000}, "sm_70"), 19))
    stored = measure(data).binaries[0].archs["sm_70"].bytes
    assert found.installed_saving == pytest.approx(stored - real, rel=0.01)


def test_rocm_code_is_offered_compressed_bundles():
    bundle = offload_bundle({"gfx90a": bytes(90_000), "gfx942": bytes(90_000)})
    remedy = remedies(measure(wheel({"a.so": elf({".hip_fatbin": bundle})}), trials=True))[
        "offload_compress", ""
    ]
    assert (remedy.estimate, remedy.installed_saving) == (False, pytest.approx(180_000, rel=0.01))


def test_ptx_is_spare_only_if_no_gpu_would_compile_it():
    archs = ("compute_35", "compute_60", "sm_60", "sm_70", "sm_75", "sm_80", "compute_80")
    build = report({"demo/ops.so": library(Unit("ops", {"k": 200_000}, archs))})
    catches = {e.subject: e.catch for e in advise(build).advice if e.kind == "drop_ptx"}
    assert [subject for subject, catch in catches.items() if "No GPU" in catch] == ["compute_60"]
