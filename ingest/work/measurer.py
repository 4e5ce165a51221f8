"""Measure in a child process, so that a crash or a runaway costs one build and not the worker."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

import msgspec
from django.conf import settings

from sizetrack.errors import RetryableError
from sizetrack.measure.limited import measure_within
from sizetrack.measure.pool import Worker
from sizetrack.model.report import Report

_WAIT_SECONDS = 0.25


class Measurer:
    """Keeps its child between builds: starting one costs more than measuring a small wheel."""

    def __init__(self) -> None:
        self._child: Worker | None = None

    def start(self) -> Worker:
        if self._child is None or self._child.process.poll() is not None:
            self.close()
            self._child = Worker(temporary=str(settings.SCRATCH))
        return self._child

    def close(self) -> None:
        if self._child:
            self._child.close()
            self._child = None

    def measure(
        self, path: Path, filename: str, signatures: str, progress: Callable[[float], None]
    ) -> Report:
        child, shares = self.start(), deque([0.0], maxlen=1)
        deadline = time.monotonic() + settings.MEASURE_SECONDS
        task = partial(measure_within, settings.MEASURE_MEMORY, str(path), filename, signatures)
        with ThreadPoolExecutor(1) as thread:
            answer = thread.submit(lambda: child.call(shares.append, task))
            try:
                while time.monotonic() < deadline:
                    progress(shares[0])
                    if wait([answer], _WAIT_SECONDS).done:
                        return msgspec.json.decode(answer.result(), type=Report)
            except ChildProcessError as error:
                raise RetryableError(f"Cannot measure {filename}: {error}.") from error
            except MemoryError:
                message = "Measuring needs more memory than SIZETRACK_MEASURE_MEMORY allows."
                raise RetryableError(message, retry=False) from None
            finally:
                if not answer.done():
                    child.process.kill()
        message = f"Measuring {filename} took longer than SIZETRACK_MEASURE_SECONDS allows."
        raise RetryableError(message, retry=False)
