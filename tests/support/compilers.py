"""Small libraries from the real nvcc and g++. Each object is compiled once."""

import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest

needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")


def needs_program(name):
    """CI installs it, so there its absence fails."""
    is_missing = not (shutil.which(name) or os.environ.get("CI"))
    return pytest.mark.skipif(is_missing, reason=f"{name} is not installed")


needs_gcc = needs_program("g++")

KERNELS = """
#ifndef KERNELS
#define KERNELS 8
#endif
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
void run(float* data) {{ launch<KERNELS>(data); }}
}}
"""
CUDA_SOURCES = {
    "first": KERNELS.format(
        name="first", steps="40 + N", step="__sinf(value) * data[i * N % size]"
    ),
    "second": KERNELS.format(name="second", steps="60 + N", step="__expf(value) + data[i + N]"),
    "again": KERNELS.format(
        name="second", steps="60 + N", step="__expf(value) + data[i + N]"
    ).replace("void run", "void run_again"),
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


_folder = tempfile.TemporaryDirectory(prefix="sizetrack-compiled-")
FOLDER = Path(_folder.name)


def run(*command):
    subprocess.run(command, check=True, cwd=FOLDER)


@cache
def compiled(compiler, name, flags):
    cuda = compiler == "nvcc"
    source = FOLDER / f"{name}.{'cu' if cuda else 'cpp'}"
    source.write_text(CUDA_SOURCES[name] if cuda else FUNCTIONS.format(name=name))
    target = FOLDER / f"{name}-{compiled.cache_info().currsize}.o"
    pic = "-Xcompiler=-fPIC" if cuda else "-fPIC"
    run(compiler, "-std=c++17", "-O1", pic, *flags, "-c", source.name, "-o", target)
    return target


def link(objects, *flags):
    """As the files of a wheel."""
    run("g++", "-shared", *flags, *objects, "-o", "lib.so")
    return {"demo/libdemo.so": (FOLDER / "lib.so").read_bytes()}


def build(compiler, sources, *flags):
    """`sources` maps names to their compiler flags."""
    return link([compiled(compiler, name, each) for name, each in sources.items()], *flags)


def both(*flags):
    return {"first": flags, "second": flags}
