"""Our figures beside ones found by other means: `python -m benchmarks.accuracy`.

Components were found by matching kernel names against NVIDIA's shared libraries, and download
savings by really deleting an arch and deflating again. `strip` is run here. Exits 1 on a miss.
"""

import subprocess
import sys
import tempfile
import zipfile
from functools import cache
from pathlib import Path

from benchmarks.common import real_wheel
from sizetrack import advise, compare, measure_file

COMPONENTS = {
    ("torch", "1.7.0"): {
        "[own]": 355_280_328,
        "cuDNN": 212_792_928,
        "cuFFT": 115_925_072,
        "cuBLAS": 50_479_776,
        "cuSPARSE": 42_588_144,
        "NCCL": 32_577_144,
        "MAGMA": 21_862_160,
        "cuRAND": 9_366_392,
        "cuSOLVER": 4_845_760,
    },
    ("mxnet-cu102", "1.7.0"): {"[own]": 730_409_400, "cuDNN": 339_660_392, "NCCL": 76_354_800},
}
SAVINGS = {
    ("torch", "1.7.0", "sm_37"): 42_611_313,
    ("mxnet-cu110", "1.9.1", "sm_80"): 57_611_977,
    ("cupy-cuda111", "8.2.0", "sm_35"): 10_659_332,
}
MXNET_ARCHS = {"sm_30": -58_091_856, "sm_75": -84_518_480, "sm_80": 82_568_384}


@cache
def report(name, version, python="3.8"):
    return measure_file(real_wheel(name, version, python))


def stripped(wheel, paths, folder):
    with zipfile.ZipFile(wheel) as archive:
        files = [Path(archive.extract(path, folder)) for path in paths]
    subprocess.run(["strip", *files], check=True)
    return files


def rows(folder):
    """What, found, known, and the share by which they may differ."""
    for wheel, known in COMPONENTS.items():
        for component, size in known.items():
            yield (
                f"{wheel[0]} {component}",
                report(*wheel).binaries[0].components[component].gpu_bytes,
                size,
                0.02,
            )
    for (*wheel, arch), size in SAVINGS.items():
        yield (
            f"{wheel[0]} download of {arch}",
            report(*wheel).binaries[0].archs[arch].download_bytes,
            size,
            0.02,
        )
    for cause in compare(report("mxnet-cu102", "1.9.1"), report("mxnet-cu110", "1.9.1")).causes:
        if cause.subject in MXNET_ARCHS:
            yield f"mxnet {cause.label}", cause.installed_delta, MXNET_ARCHS[cause.subject], 0

    whole = report("torch", "1.7.0").binaries[0]
    (bare,) = measure_file(stripped(real_wheel("torch", "1.7.0"), [whole.path], folder)[0]).binaries
    cells = {(cell.arch, cell.component): cell.bytes for cell in bare.cells}
    gpu = [cell for cell in whole.cells if cell.role == "gpu"]
    kept = sum(min(cell.bytes, cells.get((cell.arch, cell.component), 0)) for cell in gpu)
    yield "torch GPU bytes named alike once stripped", kept, sum(cell.bytes for cell in gpu), 0.05

    core = ("cuda-core", "0.7.0", "3.12")
    files = stripped(real_wheel(*core), [binary.path for binary in report(*core).binaries], folder)
    saved = sum(binary.bytes for binary in report(*core).binaries) - sum(
        file.stat().st_size for file in files
    )
    (advice,) = (remedy for remedy in advise(report(*core)).advice if remedy.kind == "strip")
    yield "cuda-core strip advice", advice.installed_saving, saved, 0.02

    cufft = report("nvidia-cufft", "12.0.0.61").binaries[0]
    yield "cuFFT GPU bytes, by cubloaty", cufft.components["cuFFT"].gpu_bytes, 266_338_728, 0.02


if __name__ == "__main__":
    misses = 0
    with tempfile.TemporaryDirectory() as scratch:
        for what, found, known, allowed in rows(scratch):
            error = (found - known) / abs(known)
            misses += abs(error) > allowed
            print(f"{what:44} {found:>13,} {known:>13,} {error:+8.3%}", flush=True)
    sys.exit(bool(misses))
