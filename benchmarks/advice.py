"""Whether savings hold: `KERNELS=32 python -m benchmarks.advice`.

Small libraries are really rebuilt. In real wheels every image of the project's own is compressed
as nvcc would, and the saving compared with the sample's and with a saved report's estimate.
"""

import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import zstandard

from benchmarks.common import real_wheel
from sizetrack import advise, measure_file
from sizetrack.measure.blob import Blob
from sizetrack.measure.formats import read_layout
from sizetrack.measure.gpu.kernels import expand
from sizetrack.measure.gpu.scan import scan
from sizetrack.measure.layout import tile
from sizetrack.model.bounds import Allowance
from tests.support.rebuilds import REBUILDS

# All GPU code outside their bundled libraries is their own.
WHEELS = [
    ("cupy-cuda111", "8.2.0", "3.8"),
    ("torchvision", "0.20.1", "3.11"),
    ("xformers", "0.0.22", "3.11"),
]


def error(advised, real):
    return f"{advised / real - 1:+.1%}" if real else "none"


def rebuild():
    for each in REBUILDS:
        advised, rebuilt = each.savings()
        cells = (
            f"{real:,} | {error(ours, real)}" for ours, real in zip(advised, rebuilt, strict=True)
        )
        print(f"| {each.title} | {' | '.join(cells)} |", flush=True)


def compress_everything(wheel, report):
    def saved(blob, image):
        data = expand(blob.read(image.payload, image.length), image)
        return image.length - len(zstandard.compress(data, 19))

    installed = before = stored = 0
    with zipfile.ZipFile(wheel) as archive, ThreadPoolExecutor() as pool:
        for binary in (b for b in report.binaries if b.gpu_archs and not b.facts.bundled):
            blob = Blob.of(archive.read(binary.path))
            allowance = Allowance(binary.download_bytes, report.download_bytes)
            regions = tile(read_layout("elf", blob).regions, blob.size)
            containers = scan(blob, regions, "elf", allowance).containers
            images = [image for each in containers if not each.loose for image in each.images]
            installed += sum(pool.map(saved, [blob] * len(images), images))
            stored += sum(image.length for image in images)
            before += sum(cell.download_bytes for cell in binary.cells if cell.role == "gpu")
    return installed, before - (stored - installed)


def compare_with_everything(wheel):
    start = time.perf_counter()
    report = measure_file(wheel, trials=False)
    middle = time.perf_counter()
    tried = measure_file(wheel)
    extra = time.perf_counter() - 2 * middle + start
    real = compress_everything(wheel, report)
    print(f"{wheel.name[:24]}: saves {real[0]:,} and {real[1]:,}; trials take {extra:.1f} s")
    (remedy,) = (r for r in advise(tried).advice if r.kind == "compress_for_size")
    ours = remedy.installed_saving, remedy.download_saving
    print(f"  {error(ours[0], real[0])}, {error(ours[1], real[1])}", flush=True)


if __name__ == "__main__":
    rebuild()
    for name in () if "--rebuild-only" in sys.argv else WHEELS:
        compare_with_everything(real_wheel(*name))
