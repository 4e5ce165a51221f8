"""Measuring beside another checkout: `python -m benchmarks.paired CHECKOUT CORES FILE...`.

CORES is a list such as 2,16. Both run `sizetrack measure FILE --json` in turn, with empty caches.
"""

import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.common import timed

ROUNDS = int(os.environ.get("ROUNDS", 5))
HERE = Path(__file__).parents[1]


def command(checkout, cores, file):
    paths = os.pathsep.join(filter(None, (str(checkout), os.environ.get("PYTHONPATH"))))
    program = ["env", f"PYTHONPATH={paths}", sys.executable, "-P", "-m", "sizetrack"]
    return ["taskset", "-c", f"0-{cores - 1}", *program, "measure", file, "--json"]


def differences(old, new, path=""):
    """The keys of the old report whose values differ. A digest may have gained a part."""
    if isinstance(old, dict) and isinstance(new, dict):
        keys = old.keys() - {"trials", "analyser"}
        return {d for key in keys for d in differences(old[key], new.get(key), f"{path}.{key}")}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return {d for pair in zip(old, new, strict=True) for d in differences(*pair, path)}
    return set() if old == new or (path.endswith(".digest") and new.startswith(old)) else {path}


def compare(other, cores, file, folder):
    commands = [command(checkout, cores, file) for checkout in (other, HERE)]
    outputs = [folder / "old.json", folder / "new.json"]
    memory = [timed(*each)[1] for each in zip(commands, outputs, strict=True)]
    differing = differences(*(json.loads(output.read_bytes()) for output in outputs))
    pairs = [[timed(each, watch=False)[0] for each in commands] for _ in range(ROUNDS)]
    old, new = map(statistics.median, zip(*pairs, strict=True))
    ratios = sorted(second / first for first, second in pairs)
    print(
        f"{Path(file).name[:24]:24} {cores:2} cores  {old:5.2f} s -> {new:5.2f} s  "
        f"ratio {new / old:.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})  "
        f"{memory[0]:.0f} MB -> {memory[1]:.0f} MB  {sorted(differing) or 'same report'}",
        flush=True,
    )


if __name__ == "__main__":
    other, counts, *files = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        for file in files:
            for count in counts.split(","):
                compare(other, int(count), file, Path(scratch))
