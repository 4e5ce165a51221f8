"""Reading from afar: `python -m benchmarks.remote`. Histories and footprints use pip's index."""

import json
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.common import SIZETRACK, real_wheel, timed
from benchmarks.measure import LARGE, ROUNDS
from tests.support.loopback import Loopback

BYTES_A_SECOND = 40 * 10**6


class Throttled(Loopback):
    def __init__(self, path):
        self.path, self.ended = path, 0

    def answer(self, request):
        request.reply(200, length=self.path.stat().st_size)
        start = time.perf_counter()
        with self.path.open("rb") as file:
            while chunk := file.read(2**20):
                time.sleep(max(start + file.tell() / BYTES_A_SECOND - time.perf_counter(), 0))
                request.wfile.write(chunk)
        self.ended = time.perf_counter()


def after_last_byte(wheel):
    with Throttled(wheel) as server:
        timed([*SIZETRACK, "measure", f"{server.url}/{wheel.name}", "--json"])
        return time.perf_counter() - server.ended


def main(output):
    for wheel in (real_wheel(*each) for each in LARGE):
        seconds = statistics.median(after_last_byte(wheel) for _ in range(ROUNDS))
        print(f"{wheel.name[:32]:32} {seconds:.1f} s after its last byte", flush=True)
    for package in ("cupy-cuda110", "torch", "jaxlib", "grpcio"):
        seconds, _ = timed([*SIZETRACK, "history", package, "--deep", "0", "--json"], output)
        found = json.loads(output.read_bytes())
        share = found["bytes_read"] / sum(build["download_bytes"] for build in found["builds"])
        print(f"history of {package}: {len(found['builds'])} builds, {seconds:.1f} s, {share:.2%}")
    seconds, _ = timed([*SIZETRACK, "footprint", "torch", "--python", "3.12"])
    print(f"footprint of torch: {seconds:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch, "output.json"))
