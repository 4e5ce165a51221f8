"""Huge pages, crowds and files that expand: `python -m benchmarks.bounds [--postgres]`."""

import hashlib
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import requests

from tests.builders.archives import demo_wheel
from tests.builders.elf import elf
from tests.builders.gpu import fatbin, zstd_image
from tests.support.index import Index
from tests.support.services import Postgres
from tests.support.site import Site

LINKS = 100_000
MEMBERS = int(os.environ.get("MEMBERS", 40_000))
CROWD = 16
# Run from a small process: a child's peak includes that of the process that it was forked from.
_PEAK = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def timed(site, title, *arguments):
    command = [sys.executable, "-c", _PEAK, sys.executable, "-m", "sizetrack", *map(str, arguments)]
    start = time.perf_counter()
    done = subprocess.run(command, env=site.env, capture_output=True, check=True)
    print(f"{title}: {time.perf_counter() - start:.1f} s, {int(done.stdout) * 1024 / 1e6:.0f} MB")


def poll_a_huge_page(site, index):
    names = [f"demo-1.{n}+cu126-cp312-cp312-manylinux_2_28_x86_64.whl" for n in range(LINKS)]
    wheel = demo_wheel()
    digest = hashlib.sha256(wheel).hexdigest()
    index.publish(f"cu126/{names[-1]}", wheel)
    index.pages["/huge"] = "".join(
        f'<a href="/files/cu126/{name.replace("+", "%2B")}#sha256={digest}">{name}</a><br/>\n'
        for name in names
    ).encode()
    site.run("track", "huge", "--links", f"{index.url}/huge", "--last", 1)
    timed(site, f"First sync of {LINKS:,} links", "sync", "huge")
    index.pages["/huge"] += b"<!--TIMESTAMP 2-->"
    timed(site, "The same, unchanged", "sync", "huge")


def expand(site):
    for title, images in (
        ("100 cubins of 1,000 MiB", [zstd_image(2, bytes(1000 * 2**20))] * 100),
        ("200 MiB of PTX entries", [zstd_image(1, b".entry a(" * (200 * 2**20 // 9))]),
    ):
        (site.home / "bomb.so").write_bytes(elf({".nv_fatbin": fatbin(*images)}))
        timed(site, title, "measure", site.home / "bomb.so")


def crowd(site, folder):
    for version in (1, 2):
        files = {f"demo/{n % 200}/{n}.py": b"x" * (n % 50 * version) for n in range(MEMBERS)}
        (folder / f"demo-{version}-py3-none-any.whl").write_bytes(demo_wheel(extra=files))
    site.run("track", "crowd", "--links", folder)
    site.run("sync", "crowd")
    site.serve()
    new, old = (build["id"] for build in site.api("builds/", project="crowd")["results"])

    def seconds(path):
        start = time.perf_counter()
        requests.get(site.url + path, timeout=600).raise_for_status()
        return time.perf_counter() - start

    light = {"/healthz": [], "/": [], "/incidents/": []}
    for path in light:
        seconds(path)
    with ThreadPoolExecutor(CROWD) as pool:
        heavy = [pool.submit(seconds, f"/compare/?old={old}&new={new}") for _ in range(CROWD)]
        while not all(each.done() for each in heavy):
            for path, times in light.items():
                times.append(seconds(path))
    print(f"{CROWD} comparisons of {MEMBERS:,} members: {max(h.result() for h in heavy):.1f} s")
    for path, times in light.items():
        print(f"  meanwhile {path} took at most {max(times):.2f} s")


def main(stack):
    variables = {"CELERY_BROKER_URL": ""}
    if "--postgres" in sys.argv:
        postgres = Postgres()
        stack.callback(postgres.remove)
        variables["DATABASE_URL"] = postgres.new_database()
    home, wheels = (Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2))
    site = stack.enter_context(Site(home, **variables))
    expand(site)
    poll_a_huge_page(site, stack.enter_context(Index()))
    crowd(site, wheels)


if __name__ == "__main__":
    with ExitStack() as resources:
        main(resources)
