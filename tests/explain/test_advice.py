import zipfile

import pytest

from sizetrack import advise
from sizetrack.archs import parse_arch, parse_archs
from sizetrack.errors import SizetrackError
from tests.builders.archives import measure, report, wheel
from tests.builders.gpu import Unit, library, mangled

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
        (("sm_100f", "sm_103"), ["sm_103"], {"sm_103": "fallback"}),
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
    advice = advise(measure(wheel({"a.so": data, "a.so.1": data}, zipfile.ZIP_STORED))).advice
    estimates = {remedy.kind for remedy in advice if remedy.estimate}
    assert estimates == {
        "unlink_library",
        "compress_fatbins",
        "compress_for_size",
        "instantiate_once",
        "deflate_archive",
    }
    assert {remedy.kind for remedy in advice} - estimates == {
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
