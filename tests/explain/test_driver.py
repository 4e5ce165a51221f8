"""The coverage model against what a real driver loaded. `benchmarks.driver` recorded that."""

import pytest

from sizetrack import measure_file
from sizetrack.model.gpus.coverage import Coverage
from sizetrack.model.gpus.support import require, support_on
from tests.builders.archives import report
from tests.builders.gpu import Unit, library
from tests.support.compilers import needs_nvcc
from tests.support.generated import Library, Source, generate, predicted, read_answers, with_fatbins

SETTING, ROWS = read_answers()


def test_the_model_gives_every_answer_of_the_driver():
    base = report({"libgenerated.so": library(Unit("any", {"k": 100}))})
    found = [predicted(with_fatbins(base, r["fatbins"]), SETTING["gpu"], r["rdc"]) for r in ROWS]
    assert found == [row["driver"] for row in ROWS]
    answers = {answer for row in ROWS for answer in row["driver"].values()}
    assert len(ROWS) >= 100
    assert answers >= {"none", "stub", "native", "ptx", "sm_90", "sm_90a", "compute_75"}


@needs_nvcc
@pytest.mark.slow
@pytest.mark.parametrize("row", [ROWS[6], ROWS[11]], ids=lambda row: row["seed"])
def test_so_it_does_for_a_library_that_is_built_again(row, tmp_path):
    built = measure_file(generate(row["seed"]).build(tmp_path), trials=False)
    assert predicted(built, SETTING["gpu"], row["rdc"]) == row["driver"]


@needs_nvcc
@pytest.mark.slow
@pytest.mark.parametrize(
    ("sources", "stubs"),
    [
        (
            [Source("full", ["sm_90"]), Source("emptied", ["sm_90"], "__CUDA_ARCH__ < 900")],
            ["emptied"],
        ),
        ([Source("late", ["sm_80", "sm_100", "compute_75"], "__CUDA_ARCH__ >= 800")], ["late"]),
    ],
    ids=["cubin", "PTX"],
)
def test_kernels_that_a_guard_empties_are_named_and_do_not_pass(sources, stubs, tmp_path):
    found = Coverage.of(measure_file(Library(sources).build(tmp_path), trials=False))
    outcome, text = require(found, "sm_90")
    assert support_on(found, 90).stubs == stubs
    assert outcome != "passed"
    assert f"({stubs[0]}) are stubs" in text
