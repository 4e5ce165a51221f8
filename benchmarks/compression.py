"""The ratios that estimated remedies rest on: `python -m benchmarks.compression`.

From each wheel's library with the most GPU code of its own, a seeded sample of images is expanded,
and compressed again one by one.
"""

import random
import zipfile
import zlib
from contextlib import suppress

import lz4.block
import zstandard

from benchmarks.common import real_wheel
from sizetrack import measure_file
from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.gpu import cuda
from sizetrack.measure.gpu.kernels import expand
from sizetrack.measure.report import OWN

WHEELS = [("cupy-cuda111", "8.2.0"), ("mxnet-cu110", "1.9.1"), ("torch", "2.0.0")]
SAMPLE = 150


def images(blob):
    for offset in blob.search((cuda.MAGIC,), 0, blob.size):
        with suppress(MalformedError):
            yield from cuda.read_fatbin(blob, offset, blob.size).images


def sample(wheel, path):
    with zipfile.ZipFile(wheel) as archive:
        blob = Blob.of(archive.read(path))
    found = list(images(blob))
    random.Random(0).shuffle(found)
    return [expand(blob.read(image.payload, image.length), image) for image in found[:SAMPLE]]


def own_gpu_bytes(binary):
    return sum(cell.bytes for cell in binary.cells if (cell.role, cell.component) == ("gpu", OWN))


def size(pieces):
    return sum(map(len, pieces))


if __name__ == "__main__":
    for name, version in WHEELS:
        wheel = real_wheel(name, version)
        binaries = measure_file(wheel).binaries
        library = max(binaries, key=own_gpu_bytes)
        plain = sample(wheel, library.path)
        packed = [lz4.block.compress(piece) for piece in plain]
        zstd = [zstandard.compress(piece, 19) for piece in plain]
        host = [cell for binary in binaries for cell in binary.cells if cell.role != "gpu"]
        print(
            f"{name} {version}: LZ4 {size(packed) / size(plain):.2f}, "
            f"zstd {size(zstd) / size(plain):.2f}, "
            f"deflate of LZ4 {size(map(zlib.compress, packed)) / size(packed):.2f}, "
            "deflate of host "
            f"{sum(cell.download_bytes for cell in host) / sum(cell.bytes for cell in host):.2f}",
            flush=True,
        )
