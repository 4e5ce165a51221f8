"""Time and memory of measuring, beside unzip: `python -m benchmarks.measure`.

`--huge` takes generated wheels of 2 and 8 GB instead, to show that time grows as size does.
"""

import shutil
import statistics
import struct
import sys
import tempfile
import zipfile
from pathlib import Path

from isal import isal_zlib

from benchmarks.common import SIZETRACK, real_wheel, timed
from tests.builders.archives import demo_wheel
from tests.builders.elf import elf
from tests.builders.gpu import fatbin, image, mangled

ROUNDS = 5
LARGE = [("torch", "1.7.0", "3.8"), ("torch", "2.14.1", "3.11"), ("mxnet-cu102", "1.7.0", "3.8")]


def beside_unzip(wheel, report):
    command = [*SIZETRACK, "measure", wheel, "--json"]
    pairs = [
        [timed(each, watch=False)[0] for each in (["unzip", "-tq", wheel], command)]
        for _ in range(ROUNDS)
    ]
    unzip, ours = map(statistics.median, zip(*pairs, strict=True))
    ratios = sorted(second / first for first, second in pairs)
    memory = max(timed(command, report)[1] for _ in range(3))
    print(
        f"{wheel.name[:32]:32} unzip {unzip:5.1f} s  sizetrack {ours:5.1f} s  "
        f"ratio {ours / unzip:.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})  {memory:.0f} MB",
        flush=True,
    )


def by_cores(wheel):
    one, two = (
        statistics.median(
            timed(["taskset", "-c", cores, *SIZETRACK, "measure", wheel, "--json"])[0]
            for _ in range(3)
        )
        for cores in ("0", "0,1")
    )
    print(f"{wheel.name[:32]:32} one core {one:.1f} s, two {two:.1f} s", flush=True)


def next_night(wheel, folder):
    """The same members in another file."""
    copy = shutil.copy(wheel, folder / "next.whl")
    with zipfile.ZipFile(copy, "a") as archive:
        archive.writestr("night.txt", "2")
    first, second = (
        timed([*SIZETRACK, "measure", each, "--json"], cache=folder / "cache")[0]
        for each in (wheel, copy)
    )
    print(f"{wheel.name[:32]:32} first {first:.1f} s, with its members known {second:.1f} s")


def generated_wheel(path, gigabytes):
    """Two libraries; in the 8 GB wheel, the larger passes 4 GiB."""
    piece = fatbin(
        *(
            image(f"sm_{arch}", {mangled("demo::k", n): 50_000 for n in range(40)})
            for arch in (70, 80)
        )
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, share in (("large", 0.6), ("small", 0.4)):
            count = int(gigabytes * 10**9 * share) // len(piece)
            head = bytearray(elf({".nv_fatbin": b""}))
            (table,) = struct.unpack_from("<Q", head, 40)
            struct.pack_into("<QQ", head, table + 64 + 24, len(head), count * len(piece))
            with archive.open(f"demo/lib{name}.so", "w", force_zip64=True) as member:
                member.write(head)
                for _ in range(count):
                    member.write(piece)
    return path


def median_seconds(*arguments):
    """Start-up included."""
    return statistics.median(timed([*SIZETRACK, *arguments])[0] for _ in range(7))


def main(folder):
    if "--huge" in sys.argv:
        zipfile.zlib = isal_zlib  # only to write them sooner
        for gigabytes in (2, 8):
            wheel = generated_wheel(folder / f"generated-{gigabytes}GB.whl", gigabytes)
            beside_unzip(wheel, folder / "report")
        return
    for name, version, python in LARGE:
        beside_unzip(real_wheel(name, version, python), folder / f"{name}-{version}.json")
    (folder / "small.whl").write_bytes(demo_wheel())
    print(f"a small wheel: {median_seconds('measure', folder / 'small.whl', '--json'):.2f} s")
    saved = [folder / f"torch-{version}.json" for version in ("1.13.1", "2.0.0")]
    for version, report in zip(("1.13.1", "2.0.0"), saved, strict=True):
        timed([*SIZETRACK, "measure", real_wheel("torch", version), "--json"], report)
    print(f"diff of two saved torch reports: {median_seconds('diff', *saved, '--json'):.2f} s")
    for name, version, python in LARGE[:2]:
        by_cores(real_wheel(name, version, python))
    next_night(real_wheel("cupy-cuda110", "8.2.0"), folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
