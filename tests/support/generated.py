"""Seeded libraries whose kernels say which image the driver loaded, and what it answered.

`python -m benchmarks.driver` builds and launches them on a GPU, and writes `ANSWERS`.
"""

import json
import random
import subprocess
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from sizetrack.model.gpus.coverage import Coverage
from sizetrack.model.report import OWN, Fatbin, Kernel, StoredImage

ANSWERS = Path(__file__).parents[1] / "fixtures/driver.jsonl"

_ARCHS = [
    *(f"sm_{n}" for n in (75, 80, 80, 86, 89, 90, 90, 90, "90a", "90a", 100, "100a", "100f", 120)),
    *(f"compute_{n}" for n in (75, 80, 89, 90, "90a", 100, "100f")),
]
_GUARDS = [
    *("1", "1", "1", "1", "defined(__CUDA_ARCH_FEAT_SM90_ALL)"),
    *(f"__CUDA_ARCH__ {test}" for test in ("< 900", ">= 800", ">= 900", ">= 1000")),
]
_CODECS = [
    "",
    "--no-compress",
    "--compress-mode=speed -Xfatbin=-compress-all",
    "--compress-mode=size -Xfatbin=-compress-all",
    "-lineinfo",
]
_SOURCE = """
__global__ void kernel_of_{name}(int* out) {{
#if defined(__CUDA_ARCH__) && {guard}
  int suffix = 0;
#ifdef __CUDA_ARCH_SPECIFIC__
  suffix = 1;
#endif
#pragma unroll
  for (int i = 1; i <= {steps}; ++i) out[i] = __sinf(out[i + 1]) * i;
  out[0] = __CUDA_ARCH__ + suffix;
#endif
}}
extern "C" int launch_{name}() {{
  int *out, value = 0;
  if (int error = cudaMalloc(&out, 8192)) return -error;
  cudaMemset(out, 0, 8192);
  kernel_of_{name}<<<1, 1>>>(out);
  if (int error = cudaGetLastError()) return -error;
  if (int error = cudaMemcpy(&value, out, 4, cudaMemcpyDeviceToHost)) return -error;
  return value;
}}
"""


@dataclass(frozen=True)
class Source:
    name: str
    archs: list
    guard: str = "1"
    flags: str = ""
    steps: int = 0


@dataclass(frozen=True)
class Library:
    sources: list
    linked_for: list | None = None  # the archs of its device link, with -rdc

    def build(self, folder, nvcc="nvcc"):
        folder.mkdir(parents=True, exist_ok=True)
        common = [nvcc, "-Xcompiler=-fPIC", *["-rdc=true"] * bool(self.linked_for)]
        for each in self.sources:
            (folder / f"{each.name}.cu").write_text(_SOURCE.format(**vars(each)))
            flags = [*_gencodes(each.archs), *each.flags.split()]
            _run(folder, *common, *flags, "-c", f"{each.name}.cu")
        objects = [f"{each.name}.o" for each in self.sources]
        link = _gencodes(self.linked_for) if self.linked_for else ["--no-device-link"]
        _run(folder, *common, *link, "-shared", *objects, "-o", "libgenerated.so")
        return folder / "libgenerated.so"


def generate(seed):
    dice = random.Random(seed)

    def some_archs():
        return sorted(set(dice.sample(_ARCHS, dice.randint(1, 4))))

    usual, is_rdc = some_archs(), dice.random() < 0.3
    if is_rdc:  # a device link takes one cubin for each GPU
        plain = [arch for arch in usual if arch[-1].isdigit()]
        usual = sorted({*plain, dice.choice(["sm_80", "sm_90"])})
    sources = [
        Source(
            f"file{number}",
            usual if dice.random() < (0.8 if is_rdc else 0.4) else some_archs(),
            dice.choice(_GUARDS),
            dice.choice(_CODECS),
            dice.choice([0, 0, 200]),
        )
        for number in range(dice.randint(1, 4))
    ]
    return Library(sources, usual if is_rdc else None)


def measured(report):
    """All that the coverage model reads of its report."""
    return [
        [f.unit, f.relocatable, f.kernels, [[i.arch, i.kernel_bytes, i.is_empty] for i in f.images]]
        for f in report.binaries[0].detail.fatbins
        if f.component == OWN and f.kernels
    ]


def with_fatbins(report, rows):
    """A report of one binary, with what `measured` gave in place of its GPU code."""
    fatbins = [
        Fatbin(
            unit, OWN, [StoredImage(a, "none", 1, 1, 1, n, 0, e) for a, n, e in images], held, rel
        )
        for unit, rel, held, images in rows
    ]
    count = max((index + 1 for row in rows for index in row[2]), default=0)
    kernels = [Kernel(f"k{index}", f"k{index}", OWN, 1, {}) for index in range(count)]
    (binary,) = report.binaries
    detail = structs.replace(binary.detail, fatbins=fatbins, kernels=kernels)
    return structs.replace(report, binaries=[structs.replace(binary, detail=detail)])


def predicted(report, gpu, is_rdc):
    """By source file, in the words of the driver's answers. A device link hides the arch."""
    found, modules = {}, Coverage.of(report).modules
    picks = [module.pick(gpu) for module in modules]
    for module, pick in zip(modules, picks, strict=True):
        way = module.way_on(gpu)
        if module.works_on(gpu) and is_rdc:  # a link with any PTX in it takes the JIT as a whole
            way = "ptx" if any(each and each.arch.is_ptx for each in picks) else "native"
        elif module.works_on(gpu):
            way = pick.arch.name
        found |= {file.name: way for file in module.files if file.name.startswith("file")}
    return found


def read_answers():
    setting, *rows = map(json.loads, ANSWERS.read_text().splitlines())
    return setting, rows


def _gencodes(archs):
    return [f"-gencode=arch=compute_{arch.partition('_')[2]},code={arch}" for arch in archs]


def _run(folder, *command):
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
