"""What the benchmarks share: real wheels, timing, and a Django on a throwaway database."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

WHEELS = Path(
    os.environ.get("BENCHMARK_WHEELS") or platformdirs.user_cache_dir("sizetrack-benchmarks")
)
SIZETRACK = [sys.executable, "-m", "sizetrack"]

_PLATFORMS = [f"manylinux{tag}_x86_64" for tag in ("1", "2010", "2014", "_2_24", "_2_26", "_2_28")]


def real_wheel(name, version, python="3.8", platforms=None):
    """Downloaded once, with pip."""
    platforms = platforms or _PLATFORMS
    pattern = f"{name.replace('-', '_')}-{version}-*{platforms[0][:5]}*.whl"
    if not any(WHEELS.glob(pattern)):
        options = ["--quiet", "--no-deps", "--only-binary=:all:", f"--python-version={python}"]
        options += [f"--platform={platform}" for platform in platforms]
        subprocess.run(
            [sys.executable, "-m", "pip", "download", *options, "-d", WHEELS, f"{name}=={version}"],
            check=True,
        )
    return next(WHEELS.glob(pattern))


def timed(command, output=os.devnull, cache=None, fine=(0,), watch=True):
    """Seconds, and peak memory in MB. Its cache is empty, unless one is named.

    Its children's memory counts only with `watch`, which slows a job that uses all cores.
    """
    with open(output, "wb") as out, tempfile.TemporaryDirectory() as empty:
        env = os.environ | {"SIZETRACK_CACHE": str(cache or empty)}
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=out, stderr=subprocess.DEVNULL, env=env)
        peak, ended = [0], threading.Event()
        if watch:
            threading.Thread(target=_watch, args=(process.pid, peak, ended), daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        ended.set()
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in fine:
        raise subprocess.CalledProcessError(process.returncode, command)
    return seconds, max(usage.ru_maxrss * 1024, *peak) / 10**6


def _watch(pid, peak, ended):
    while not ended.wait(0.05):
        with suppress(OSError):
            peak[0] = max(peak[0], _resident_pages(pid) * os.sysconf("SC_PAGESIZE"))


def _resident_pages(pid):
    """With all its descendants. What they share is counted for each."""
    tasks = Path(f"/proc/{pid}/task").iterdir()
    children = [child for task in tasks for child in (task / "children").read_text().split()]
    own = _statm(pid)
    # Until it starts its program, a new child is in its parent's memory.
    return own[1] + sum(_resident_pages(child) for child in children if _statm(child)[0] != own[0])


def _statm(pid):
    return [int(pages) for pages in Path(f"/proc/{pid}/statm").read_text().split()]


def start_django(env):
    import django

    os.environ.update(env, DJANGO_SETTINGS_MODULE="sizetrack.settings")
    django.setup()
