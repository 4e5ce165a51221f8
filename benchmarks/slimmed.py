"""Whether slimmed libraries give the same bits on this GPU: `python -m benchmarks.slimmed`.

Run it in an environment that has torch and expecttest, and CuPy and JAX if you like. It slims
copies of them, and runs `gpu_workloads` with the originals twice, with the copies, and with
copies for another GPU, which must fail. The copies take about 8 GB under TMPDIR.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from isal import isal_zlib

from benchmarks.driver import this_gpu
from sizetrack import slim

PACKAGES = ("torch", "nvidia", "cupy", "cupyx", "cupy_backends", "jax_plugins", "jax_cuda1?_plugin")
WORKLOADS = Path(__file__).with_name("gpu_workloads.py")
LARGE_BYTES = 20 * 10**6
PARTS = 3


def slimmed_copy(home, folder, arch):
    """Hard links stand in for the files that do not change, where they can."""
    copy = os.link if home.stat().st_dev == folder.parent.stat().st_dev else shutil.copy2
    for package in (path for pattern in PACKAGES for path in home.glob(pattern)):
        shutil.copytree(package, folder / package.name, symlinks=True, copy_function=copy)
    start = time.perf_counter()
    found = slim(folder, arch, in_place=True)
    print(
        f"{arch}: {len(found.files)} libraries in {time.perf_counter() - start:.1f} s", flush=True
    )
    return folder


def print_sizes(home, copy):
    def sizes(path):
        packer, packed = isal_zlib.compressobj(1), 0
        with path.open("rb") as file:
            while chunk := file.read(2**22):
                packed += len(packer.compress(chunk))
        return path.stat().st_size, packed + len(packer.flush())

    paths = [path for name in PACKAGES[:2] for path in (home / name).rglob("*.so*")]
    large = [p.relative_to(home) for p in paths if p.lstat().st_size > LARGE_BYTES]
    with ThreadPoolExecutor() as pool:
        before, after = (list(pool.map(sizes, (root / p for p in large))) for root in (home, copy))
    for index, what in enumerate(("installed", "deflated")):
        old, new = (sum(row[index] for row in side) / 10**6 for side in (before, after))
        print(
            f"{len(large)} libraries, {what}: {old:,.0f} MB -> {new:,.0f} MB, {new / old - 1:+.1%}"
        )


def run(kind, part, folder):
    paths = os.pathsep.join(filter(None, (str(folder or ""), os.environ.get("PYTHONPATH"))))
    env = os.environ | {"PYTHONPATH": paths, "PART": part, "OMP_NUM_THREADS": "1"}
    env["SLIMMED"] = str(folder or "")
    done = subprocess.run(
        [sys.executable, WORKLOADS, kind], env=env, capture_output=True, text=True
    )
    if done.returncode:
        print(f"{kind} in {folder} ended with {done.returncode}: {done.stderr[-600:]}", flush=True)
        return {"results": {}, "loaded": []}
    return json.loads(done.stdout.splitlines()[-1])


def compare(label, first, second, kept, other, home, copy):
    """Only what repeats from run to run can be compared."""
    results = first["results"]
    steady = [n for n, v in results.items() if v == second["results"].get(n) and v[:5] != "error"]
    differ = {n: kept["results"].get(n) for n in steady if kept["results"].get(n) != results[n]}
    errors = [other["results"].get(name, "error") for name in steady]
    silent = [
        n for n, e in zip(steady, errors, strict=True) if e[:5] != "error" and e != results[n]
    ]
    originals = [Path(path) for path in kept["loaded"] if path.startswith(str(home))]
    twins = ((path, copy / path.relative_to(home)) for path in originals)
    unslimmed = [a.name for a, b in twins if b.exists() and b.stat().st_size < a.stat().st_size]
    print(
        f"{label}: {len(steady)} of {len(results)} repeat; slimmed, {len(differ)} differ; "
        f"for another GPU, {sum(e[:5] == 'error' for e in errors)} fail and {len(silent)} differ",
        differ or "",
        silent or "",
        f"loaded the originals of {unslimmed}" * bool(unslimmed),
        flush=True,
    )
    if len(results) < 30:
        print("  not compared:", {n: v for n, v in results.items() if n not in steady})
    return bool(steady) and not (differ or unslimmed) and any(e[:5] == "error" for e in errors)


def main(folder):
    setting, home = this_gpu(), Path(find_spec("torch").origin).parents[1]
    print(setting)
    archs = f"sm_{setting['gpu']}", "sm_80" if setting["gpu"] // 10 != 8 else "sm_90"
    copies = [slimmed_copy(home, folder / arch, arch) for arch in archs]
    print_sizes(home, copies[0])
    jobs = [("operators", f"{part}/{PARTS}") for part in range(PARTS)]
    jobs += [(kind, "") for kind in ("torch", "cupy", "jax") if find_spec(kind)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = {
            job: [pool.submit(run, *job, each) for each in (None, None, *copies)] for job in jobs
        }
        verdicts = [
            compare(" ".join(job), *(each.result() for each in futures), home, copies[0])
            for job, futures in runs.items()
        ]
    return not all(verdicts)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
