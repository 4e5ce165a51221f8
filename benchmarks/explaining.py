"""The laws of causes on real wheels, and the cost of comparing: `python -m benchmarks.explaining`.

The laws are checked over every pair of reference wheels of one package. Exits 1 if one is broken.
"""

import sys
import time
from itertools import combinations

from benchmarks.common import real_wheel
from sizetrack import compare, measure_file
from tests.builders.archives import report
from tests.builders.gpu import library
from tests.support.laws import broken_laws

# By package: the name, version and Python of each wheel, and its platforms if not Linux.
REFERENCE = {
    "bitsandbytes": [("bitsandbytes", v, "3.11") for v in ("0.44.1", "0.45.0", "0.45.5", "0.46.0")],
    "cuda-cccl": [("cuda-cccl", f"0.1.3.2.0.dev{n}", "3.12") for n in (128, 271)],
    "cupy": [
        *((f"cupy-cuda{n}", "8.2.0", "3.8") for n in (102, 110, 111)),
        ("cupy-cuda110", "8.2.0", "3.8", ["win_amd64"]),
        ("cupy-rocm-5-0", "13.3.0", "3.11"),
    ],
    "mlx": [("mlx", v, "3.12", ["macosx_14_0_arm64"]) for v in ("0.26.3", "0.26.5")],
    "mxnet": [
        *(("mxnet-cu102", v, "3.8") for v in ("1.7.0", "1.8.0", "1.9.1")),
        ("mxnet-cu110", "1.9.1", "3.8"),
    ],
    "onnxruntime": [("onnxruntime-gpu", v, "3.11") for v in ("1.19.2", "1.20.0")],
    "polars": [("polars", v, "3.11") for v in ("1.20.0", "1.30.0")],
    "pyarrow": [
        *(("pyarrow", v, "3.7") for v in ("0.14.0", "0.14.1")),
        ("pyarrow", "0.17.1", "3.8"),
    ],
    "pyiceberg-core": [("pyiceberg-core", v, "3.11") for v in ("0.4.0", "0.5.1")],
    "scikit-image": [("scikit-image", v, "3.9") for v in ("0.18.3", "0.19.0")],
    "scipy": [("scipy", v, "3.11") for v in ("1.13.1", "1.14.0")],
    "taichi": [("taichi", v, "3.9") for v in ("1.0.4", "1.1.0")],
    "torch": [
        *(("torch", v, "3.8") for v in ("1.7.0", "1.13.1", "2.0.0")),
        ("torch", "2.14.1", "3.11"),
    ],
    "wandb": [("wandb", v, "3.11") for v in ("0.21.1", "0.21.2")],
    "warp": [("warp-lang", v, "3.11") for v in ("1.4.2", "1.5.0")],
    "xgrammar": [("xgrammar", v, "3.12") for v in ("0.1.27", "0.1.28")],
}


def check_laws():
    pairs = broken = 0
    for package, wheels in REFERENCE.items():
        reports = [measure_file(real_wheel(*each)) for each in wheels]
        for old, new in combinations(reports, 2):
            faults = broken_laws(old, new)
            pairs, broken = pairs + 1, broken + bool(faults)
            for fault in faults:
                print(f"{old.filename} → {new.filename}: law {fault}")
        print(f"{package}: {len(reports)} wheels", flush=True)
    print(f"{pairs} pairs, both ways: {broken} break a law")
    return not broken


def time_renames(count=5000):
    def build(name, size):
        return report(
            {f"demo/{name}{n}.so": library(host={f"run{n}": 900, "f": size}) for n in range(count)}
        )

    old = build("libold", 80)
    for title, new in (("unchanged names", build("libold", 88)), ("renamed", build("libnew", 88))):
        start = time.perf_counter()
        first = compare(old, new).causes[0]
        print(f"{count:,} libraries, {title}: {time.perf_counter() - start:.2f} s. {first.text}")


if __name__ == "__main__":
    time_renames()
    sys.exit(not check_laws())
