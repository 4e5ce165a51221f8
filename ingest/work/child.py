"""The process that measures, under a memory limit. It loads no Django and opens no database.

It reads one job a line and answers with lines: progress, then `{"error": ...}`, empty if the
report was written, and with `retry` unless the file itself is at fault. A job with a `size` is
still being downloaded: it gets no answer, and comes again when the file is whole. The process ends
when its input does, so it never outlives a killed worker.
"""

import gc
import json
import os
import queue
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from sizetrack.errors import SizetrackError
from sizetrack.measure.build import measure_file
from sizetrack.measure.head_start import HeadStart
from sizetrack.measure.tuning import tune_process

_PROGRESS_SECONDS = 0.25


def main(memory_limit: int) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (memory_limit, memory_limit))
    gc.set_threshold(500_000)
    tune_process()
    jobs: queue.Queue[Any] = queue.Queue()

    def listen() -> None:
        for line in sys.stdin:
            jobs.put(json.loads(line))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        job, started = jobs.get(), None
        if "size" in job:
            with suppress(OSError):
                started = HeadStart(
                    Path(job["path"]), job["size"], job["filename"], job["signatures"]
                )
            job = jobs.get()
        _say(**_measure(job, started))


def _measure(job: dict[str, str], started: HeadStart | None) -> dict[str, object]:
    due = 0.0

    def progress(share: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _PROGRESS_SECONDS
            _say(progress=share)

    try:
        report = (started and started.finish()) or measure_file(
            job["path"],
            filename=job["filename"],
            signatures=job["signatures"],
            progress=progress,
            reuse=True,
        )
        Path(job["output"]).write_bytes(msgspec.json.encode(report))
    except SizetrackError as error:
        return {"error": str(error)} | (
            {"retry": True} if isinstance(error.__cause__, OSError) else {}
        )
    except OSError as error:
        return {"error": f"The report cannot be written: {error.strerror}.", "retry": True}
    except MemoryError:
        return {
            "error": "Measuring needs more memory than SIZETRACK_MEASURE_MEMORY allows.",
            "retry": False,
        }
    return {"error": ""}


def _say(**message: object) -> None:
    os.write(sys.stdout.fileno(), json.dumps(message).encode() + b"\n")


if __name__ == "__main__":
    main(int(sys.argv[1]))
