"""Advice holds when it is followed. `benchmarks.advice` rebuilds with more code."""

import pytest

from tests.support.compilers import needs_gcc, needs_nvcc
from tests.support.rebuilds import REBUILDS

pytestmark = [pytest.mark.xdist_group("compilers"), needs_gcc]
# In libraries this small, these save only a few pages.
TOO_SMALL = ("LZ4 to size mode", "Drop `-lineinfo`, LZ4")


@pytest.mark.parametrize(
    "rebuild",
    [
        pytest.param(each, id=each.title, marks=[needs_nvcc] if each.needs_nvcc else [])
        for each in REBUILDS
        if each.title not in TOO_SMALL
    ],
)
def test_a_saving_is_what_rebuilding_gives(rebuild):
    (installed, download), rebuilt = rebuild.savings()
    assert installed == pytest.approx(rebuilt[0], rel=0.05)
    assert download == pytest.approx(rebuilt[1], rel=0.15)
