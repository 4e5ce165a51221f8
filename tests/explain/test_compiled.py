"""Libraries from the real nvcc and gcc that differ in one known way get that one cause."""

import pytest

from tests.support.comparing import diff
from tests.support.compilers import (
    LZ4,
    PLAIN,
    SM_80,
    SM_90,
    ZSTD,
    both,
    build,
    needs_gcc,
    needs_nvcc,
)

pytestmark = pytest.mark.xdist_group("compilers")  # they share their objects


def assert_one_cause(old, new, kind, words):
    """In both directions. A new source file also brings some host code and symbols."""
    for comparison in (diff(old, new), diff(new, old)):
        first, *others = comparison.causes
        assert first.kind.removesuffix("_added").removesuffix("_removed") == kind
        assert sum(abs(cause.installed_delta) for cause in others) < abs(first.installed_delta) / 5
        assert [c.kind for c in others if c.kind.startswith(("gpu", "arch_"))] == []
    assert words in diff(old, new).summary


@needs_nvcc
@pytest.mark.parametrize("link_flags", [(), ("-s",)], ids=["symbols", "stripped"])
@pytest.mark.parametrize(
    ("old", "new", "kind", "words"),
    [
        pytest.param(
            both(SM_80, SM_90, *LZ4),
            both(SM_80, SM_90, *LZ4) | {"repetitive": (SM_80, SM_90, *LZ4)},
            "gpu_code",
            "own GPU code grew",
            id="source file",
        ),
        pytest.param(
            both(SM_80, SM_90, *PLAIN),
            both(SM_80, SM_90, *PLAIN, "-lineinfo"),
            "gpu_debug_info",
            "-lineinfo",
            id="lineinfo",
        ),
        pytest.param(
            both(SM_80, SM_90, *LZ4),
            both(SM_80, SM_90, *LZ4, "-lineinfo"),
            "gpu_debug_info",
            "-lineinfo",
            id="compressed lineinfo",
        ),
        pytest.param(
            both(SM_80, SM_90, *PLAIN),
            both(SM_80, SM_90, *ZSTD),
            "gpu_compression",
            "now compressed with zstd",
            id="plain to zstd",
        ),
        pytest.param(
            both(SM_80, SM_90, *LZ4),
            both(SM_80, SM_90, *ZSTD),
            "gpu_compression",
            "from LZ4 to zstd",
            id="LZ4 to zstd",
        ),
        pytest.param(
            both(SM_80, *PLAIN), both(SM_80, SM_90, *PLAIN), "arch", "the new sm_90", id="arch"
        ),
        pytest.param(
            both(SM_80, SM_90, *PLAIN),
            both(SM_80, SM_90, *PLAIN) | {"second": (SM_80, *PLAIN)},
            "gpu_code",
            "no longer built for sm_90",
            id="arch of one file",
        ),
    ],
)
def test_one_change_with_nvcc(link_flags, old, new, kind, words):
    old, new = (build("nvcc", sources, *link_flags) for sources in (old, new))
    assert_one_cause(old, new, kind, words)


@needs_gcc
@pytest.mark.parametrize(
    ("sources", "link_flags", "kind", "words"),
    [
        ({"core": (), "extra": ()}, (), "host_code", "the C++ namespace extra:: (+"),
        ({"core": ("-g",)}, (), "debug_info", "debug information grew"),
        ({"core": ()}, ("-s",), "symbol_tables", "now stripped"),
        ({"core": ()}, ("-Wl,-z,max-page-size=0x200000",), "padding", "padding"),
    ],
    ids=["source file", "-g", "strip", "page size"],
)
def test_one_change_with_gcc(sources, link_flags, kind, words):
    assert_one_cause(build("g++", {"core": ()}), build("g++", sources, *link_flags), kind, words)
