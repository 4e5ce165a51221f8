"""Advice and gates on real wheels. `ALL_REAL_WHEELS=1` adds those that take 1.3 GB to download."""

import pytest

from benchmarks.common import real_wheel
from sizetrack import advise, measure_file, slim
from sizetrack.model.gpus.coverage import Coverage
from sizetrack.model.gpus.support import require
from tests.system.test_real_jumps import large

pytestmark = pytest.mark.real_wheels


def case(*values, marks=large):
    return pytest.param(*values, id=values[0][0], marks=marks)


@pytest.mark.parametrize(
    ("wheel", "kind", "saving", "never"),
    [
        case(("tokenizers", "0.7.0", "3.8"), "drop_other_pythons", 19_109_373, [], marks=()),
        case(("xgrammar", "0.1.28", "3.12"), "drop_static_archives", 50_512_310, [], marks=()),
        case(
            ("nixl", "0.3.0", "3.11"),
            "unlink_library",
            71_395_265,
            ["drop_arch", "compress_for_size"],
        ),
        case(
            ("bitsandbytes", "0.46.0", "3.11"),
            "drop_relocatable_code",
            49_579_736,
            ["instantiate_once"],
        ),
        case(("scikit-image", "0.19.0", "3.9"), "drop_generated_sources", 89_247_522, []),
        case(
            ("triton", "3.3.0", "3.11", ["manylinux_2_28_x86_64"]),
            "drop_static_archives",
            77_016_044,
            ["drop_arch"],
        ),
    ],
)
def test_the_remedy_that_matters_is_there_and_those_that_cannot_be_followed_are_not(
    wheel, kind, saving, never
):
    advice = advise(measure_file(real_wheel(*wheel)))
    assert (kind, saving) in [(remedy.kind, remedy.installed_saving) for remedy in advice.advice]
    assert [remedy.kind for remedy in advice.advice if remedy.kind in never] == []
    assert "stripped already" not in " ".join(remedy.text for remedy in advice.will_not_help)


@pytest.mark.parametrize(
    ("wheel", "passing", "failing"),
    [
        case(("torch", "2.14.1", "3.11"), "75 80 86 90 100 120", "70"),
        case(
            ("nvidia-curand", "10.4.5.76", "3.12", ["manylinux_2_27_x86_64"]), "75 80 90 120", "70"
        ),
        case(("triton", "3.3.0", "3.11", ["manylinux_2_28_x86_64"]), "", "90"),
    ],
)
def test_a_build_passes_for_the_archs_on_its_own_list(wheel, passing, failing):
    coverage = Coverage.of(measure_file(real_wheel(*wheel)))
    passed = [
        n for n in f"{passing} {failing}".split() if require(coverage, f"sm_{n}")[0] == "passed"
    ]
    assert passed == passing.split()


def test_no_flag_of_cupys_changes_its_bundled_nccl():
    report = measure_file(real_wheel("cupy-cuda110", "8.2.0"), trials=False)
    what_if = advise(report, ["sm_60;sm_80;compute_35;compute_80"]).what_if
    assert (round(what_if.download_bytes / 10**6), what_if.beyond[0].means) == (131, "bundled")
    assert "CUPY_NVCC_GENERATE_CODE=" in what_if.how


def test_cupy_is_slimmed_to_the_size_that_advice_said(tmp_path):
    wheel = real_wheel("cupy-cuda110", "8.2.0")
    advised = advise(measure_file(wheel, trials=False), keep_archs=["7.0"]).slim
    (row,) = slim(wheel, "7.0", output=tmp_path).files
    result = measure_file(row.path, trials=False)
    assert (result.warnings, result.gpu_archs) == ([], {"sm_70"})
    assert result.installed_bytes == pytest.approx(advised.installed_bytes, rel=0.01)
    assert result.download_bytes == pytest.approx(advised.download_bytes, rel=0.03)
