"""Ask a GPU's driver what it loads: `python -m benchmarks.driver [COUNT] [--record]`.

It builds seeded libraries with nvcc and launches a kernel of each source file. That is compared
with the coverage model, and with the same library slimmed for this GPU and for another.
`--record` rewrites the answers that the tests replay.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from sizetrack import Report, SizetrackError, measure_file, slim
from sizetrack.model.grouping import batches
from tests.support.generated import ANSWERS, Library, generate, measured, predicted

NO_KERNEL_IMAGE, SYMBOL_NOT_FOUND = 209, 500  # the second is what -rdc code gets for it
LIBRARIES_IN_A_PROCESS = 20
LAUNCH = """
import ctypes, json, sys
results = {}
for path, names in json.load(sys.stdin).items():
    library = ctypes.CDLL(path)
    results[path] = {name: getattr(library, f"launch_{name}")() for name in names}
print(json.dumps(results))
"""


@dataclass(frozen=True)
class Built:
    seed: int
    library: Library
    report: Report
    paths: dict  # the original, and what slimming gave for this GPU and for another


def this_gpu():
    query = ["nvidia-smi", "--query-gpu=name,driver_version,compute_cap", "--format=csv,noheader"]
    name, driver, capability = subprocess.check_output(query, text=True).split("\n")[0].split(", ")
    return {"card": name, "driver": driver, "gpu": int(capability.replace(".", ""))}


def launch(pool, built, which, **variables):
    """By seed and source file: what its kernel wrote, or the negative of CUDA's error."""
    env = os.environ | {"CUDA_CACHE_DISABLE": "1"} | variables

    def some(batch):
        wanted = {each.paths[which]: [s.name for s in each.library.sources] for each in batch}
        command = [sys.executable, "-S", "-c", LAUNCH]
        found = json.loads(
            subprocess.check_output(command, env=env, input=json.dumps(wanted), text=True)
        )
        return [(each.seed, found[each.paths[which]]) for each in batch]

    present = (each for each in built if which in each.paths)
    return dict(chain(*pool.map(some, batches(present, lambda _: 1, LIBRARIES_IN_A_PROCESS))))


def in_words(value, without_jit, is_rdc):
    if value <= 0:
        return "none" if value else "stub"
    if is_rdc:
        return "native" if without_jit == value else "ptx"
    return f"{'sm' if without_jit == value else 'compute'}_{value // 10}{'a' * (value % 10)}"


def build(seed, gpu, folder):
    library = generate(seed)
    try:
        path = library.build(folder / str(seed))
    except subprocess.CalledProcessError:
        return None  # nvcc refuses some lists, and some device links
    paths = {"original": str(path)}
    for which, arch in (("kept", f"sm_{gpu}"), ("other", "sm_80" if gpu // 10 != 8 else "sm_90")):
        try:
            paths[which] = slim(path, arch, output=path.parent / which).files[0].path
        except SizetrackError as error:
            if "Nothing in the input serves" not in str(error):
                raise
    return Built(seed, library, measure_file(path, trials=False), paths)


def ask(pool, built, gpu):
    """Each library's row of answers, with its faults."""
    original, kept, other = (launch(pool, built, which) for which in ("original", "kept", "other"))
    plain = launch(pool, built, "original", CUDA_DISABLE_PTX_JIT="1")
    eager = [launch(pool, built, w, CUDA_MODULE_LOADING="EAGER") for w in ("original", "kept")]
    for each in built:
        seed, values, is_rdc = each.seed, original[each.seed], bool(each.library.linked_for)
        answers = {name: in_words(values[name], plain[seed][name], is_rdc) for name in values}
        faults = []
        if (model := predicted(each.report, gpu, is_rdc)) != answers:
            faults.append(
                f"the model says {model}, the driver {values}, and {plain[seed]} with no JIT"
            )
        for before, after in ((original, kept), eager):
            if after.get(seed, before[seed]) != before[seed]:
                faults.append(f"slimmed for this GPU it gives {after[seed]}, not {before[seed]}")
        refusal = -SYMBOL_NOT_FOUND if is_rdc else -NO_KERNEL_IMAGE
        if any(value < 0 and value != refusal for value in values.values()):
            faults.append(f"it has an error other than {-refusal}: {values}")
        results = other.get(seed, {}).items()
        if any(now <= 0 and now not in (values[name], refusal) for name, now in results):
            faults.append(f"slimmed for another GPU it gives {other[seed]}, and before {values}")
        for fault in faults:
            print(f"seed {seed}: {fault}", flush=True)
        row = {"seed": seed, "rdc": is_rdc, "driver": answers, "fatbins": measured(each.report)}
        yield row, faults


def main(count, folder):
    nvcc = subprocess.check_output(["nvcc", "--version"], text=True).split("release ")[1][:4]
    setting = this_gpu() | {"nvcc": nvcc}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        built = list(
            filter(None, pool.map(lambda s: build(s, setting["gpu"], folder), range(count)))
        )
        asked = list(ask(pool, built, setting["gpu"]))
    rows, wrong = [row for row, _ in asked], sum(bool(faults) for _, faults in asked)
    files = sum(len(row["driver"]) for row in rows)
    print(f"{setting}: {len(rows)} libraries with {files} source files, {wrong} with a fault")
    if "--record" in sys.argv:
        lines = (json.dumps(row, separators=(",", ":")) for row in (setting, *rows))
        ANSWERS.write_text("".join(f"{line}\n" for line in lines))
    return bool(wrong)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        numbers = [int(word) for word in sys.argv[1:] if word.isdecimal()]
        sys.exit(main(*numbers or [200], Path(scratch)))
