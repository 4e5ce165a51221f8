"""Run one of our own modules as a program, with pipes to and from it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def can_start() -> bool:
    return os.name == "posix" and bool(sys.executable) and not hasattr(sys, "frozen")


def start(module: str, descriptors: list[int], *arguments: int) -> subprocess.Popen[bytes]:
    """It inherits these descriptors, and imports this same copy of sizetrack."""
    if min(descriptors) < 3:
        raise OSError("a standard stream is closed, and its descriptor cannot be passed on")
    paths = [str(Path(__file__).parents[3]), os.environ.get("PYTHONPATH")]
    env = {
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "OPENBLAS_NUM_THREADS": "1",
        "TMPDIR": tempfile.gettempdir(),
    }
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        pass_fds=descriptors,
        env=os.environ | env,
    )
