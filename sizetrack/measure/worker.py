"""The program of a measuring process: it runs the pickled calls on its input, until that ends."""

import gc
import os
import pickle
import shutil
import sys
import threading
import traceback
from importlib import import_module
from queue import SimpleQueue
from typing import NoReturn

from sizetrack.measure.pool import tell


def main() -> None:
    gc.set_threshold(500_000)  # a report is a million small objects without cycles
    if sys.platform == "win32":  # there, loading NumPy hangs while a thread waits on the input
        import_module("sizetrack.measure.binary")
    calls: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(calls,), daemon=True).start()
    try:
        while True:
            _run(calls.get())
            # Only now, since a first call is often the inflating that all else waits for.
            import_module("sizetrack.measure.binary")
    except BrokenPipeError:
        _leave()


def _run(call: bytes) -> None:
    try:
        function, args = pickle.loads(call)
        tell(function(*args), "result")
    except Exception as error:
        error.add_note(traceback.format_exc())
        tell(error, "error")


def _listen(calls: SimpleQueue[bytes]) -> None:
    """So that the end of the input is noticed during a call too."""
    try:
        while True:
            calls.put(pickle.load(sys.stdin.buffer))
    finally:
        _leave()


def _leave() -> NoReturn:
    if scratch := sys.argv[1]:
        shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    main()
