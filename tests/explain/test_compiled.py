"""Libraries from the real nvcc and gcc that differ in one known way get that one cause."""

import shutil
import subprocess
from functools import cache

import pytest

from tests.support.comparing import diff

pytestmark = pytest.mark.xdist_group("compilers")  # they share their objects
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")
needs_gcc = pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")

KERNELS = """
namespace {name} {{
template <int N> __global__ void kernel(float* data, int size) {{
  float value = data[threadIdx.x];
#pragma unroll
  for (int i = 0; i < {steps}; ++i) value = {step};
  data[threadIdx.x] = value;
}}
template <int N> void launch(float* data) {{
  kernel<N><<<1, 32>>>(data, N);
  if constexpr (N > 1) launch<N - 1>(data);
}}
void run(float* data) {{ launch<8>(data); }}
}}
"""
CUDA_SOURCES = {
    "first": KERNELS.format(
        name="first", steps="40 + N", step="__sinf(value) * data[i * N % size]"
    ),
    "second": KERNELS.format(name="second", steps="60 + N", step="__expf(value) + data[i + N]"),
    "repetitive": KERNELS.format(name="third", steps="2000", step="value * value + (i * 8 + N)"),
}
FUNCTIONS = """
namespace {name} {{
template <int N> __attribute__((noinline)) int step(volatile int* data) {{
#pragma GCC unroll 200
  for (int i = 0; i < 200; ++i) data[i] = data[i + N] * (i + N);
  if constexpr (N > 1) return step<N - 1>(data) + 1; else return 0;
}}
int run(int* data) {{ return step<20>(data); }}
}}
"""
SM_80, SM_90 = (f"-gencode=arch=compute_{n},code=sm_{n}" for n in (80, 90))
PLAIN, LZ4, ZSTD = (
    ("--no-compress",),
    ("--compress-mode=speed", "-Xfatbin=-compress-all"),
    ("--compress-mode=size", "-Xfatbin=-compress-all"),
)


@pytest.fixture(scope="module")
def toolchain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compiled")

    @cache
    def compiled(compiler, name, flags):
        cuda = compiler == "nvcc"
        source = folder / f"{name}.{'cu' if cuda else 'cpp'}"
        source.write_text(CUDA_SOURCES[name] if cuda else FUNCTIONS.format(name=name))
        target = folder / f"{name}-{compiled.cache_info().currsize}.o"
        pic = "-Xcompiler=-fPIC" if cuda else "-fPIC"
        command = [compiler, "-std=c++17", "-O1", pic, *flags, "-c", source, "-o", target]
        subprocess.run(command, check=True)
        return target

    def link(compiler, sources, *flags):
        """`sources` maps names to their compiler flags."""
        objects = [compiled(compiler, name, each) for name, each in sources.items()]
        subprocess.run(["g++", "-shared", *flags, *objects, "-o", folder / "lib.so"], check=True)
        return {"demo/libdemo.so": (folder / "lib.so").read_bytes()}

    return link


def both(*flags):
    return {"first": flags, "second": flags}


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
def test_one_change_with_nvcc(toolchain, link_flags, old, new, kind, words):
    old, new = (toolchain("nvcc", sources, *link_flags) for sources in (old, new))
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
def test_one_change_with_gcc(toolchain, sources, link_flags, kind, words):
    assert_one_cause(
        toolchain("g++", {"core": ()}), toolchain("g++", sources, *link_flags), kind, words
    )
