"""Measure in a child process, so that a crash or a runaway costs one build and not the worker."""

import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import msgspec
from django.conf import settings

import ingest
from sizetrack.errors import RetryableError, UnreadableError
from sizetrack.measure.report import Report

_WAIT_SECONDS = 0.25
# A quicker download is let finish, since a whole file can be shared out among more processes.
_SLOW_SECONDS = 2


class Measurer:
    """Keeps its child between builds: starting one costs more than measuring a small wheel."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._answers: queue.Queue[Any] = queue.Queue()

    def __enter__(self) -> "Measurer":
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def start(self) -> "subprocess.Popen[bytes]":
        if self._child is None or self._child.poll() is not None:
            self._stop()
            paths = [str(Path(ingest.__file__).parent.parent), os.environ.get("PYTHONPATH")]
            extra = {
                "PYTHONPATH": os.pathsep.join(filter(None, paths)),
                "TMPDIR": str(settings.SCRATCH),
                "OPENBLAS_NUM_THREADS": "1",
            }
            # subprocess, because Celery's prefork children may not use multiprocessing.
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "ingest.work.child", str(settings.MEASURE_MEMORY)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | extra,
                start_new_session=True,  # Ctrl-C is for the parent to act on
            )
            self._answers = queue.Queue()
            threading.Thread(
                target=_listen, args=(self._child.stdout, self._answers), daemon=True
            ).start()
        return self._child

    @contextmanager
    def overlapping(self, filename: str, signatures: str) -> Iterator[Callable[[Path, int], None]]:
        """Around a download, which tells it the file's path and whole size as parts arrive.

        `measure` must follow, unless the download fails.
        """
        due, has_begun = time.monotonic() + _SLOW_SECONDS, False

        def arriving(path: Path, size: int) -> None:
            nonlocal has_begun
            if not has_begun and time.monotonic() >= due:
                has_begun = True
                self._send(path=str(path), size=size, filename=filename, signatures=signatures)

        try:
            yield arriving
        except BaseException:
            if has_begun:
                self._stop()
            raise

    def measure(
        self,
        path: Path,
        filename: str,
        signatures: str,
        output: Path,
        progress: Callable[[float], None],
    ) -> Report:
        try:
            child = self._send(
                path=str(path), filename=filename, signatures=signatures, output=str(output)
            )
            answer = self._await(child, filename, progress)
        except BaseException:
            self._stop()
            raise
        if answer["error"] and "retry" in answer:
            raise RetryableError(answer["error"], retry=answer["retry"])
        if answer["error"]:
            raise UnreadableError(answer["error"])
        return msgspec.json.decode(output.read_bytes(), type=Report)

    def _send(self, **job: object) -> "subprocess.Popen[bytes]":
        child = self.start()
        assert child.stdin
        with suppress(BrokenPipeError):
            child.stdin.write(json.dumps(job).encode() + b"\n")
            child.stdin.flush()
        return child

    def _await(
        self, child: "subprocess.Popen[bytes]", filename: str, progress: Callable[[float], None]
    ) -> Any:
        deadline = time.monotonic() + settings.MEASURE_SECONDS
        share = 0.0
        while time.monotonic() < deadline:
            progress(share)
            try:
                answer = self._answers.get(timeout=_WAIT_SECONDS)
            except queue.Empty:
                continue
            if answer is None:
                status = child.wait()
                how = (
                    f"was killed by signal {-status}"
                    if status < 0
                    else "crashed; see the worker's log"
                )
                raise RetryableError(f"The process measuring {filename} {how}.", retry=True)
            if "error" in answer:
                return answer
            share = answer["progress"]
        raise RetryableError(
            f"Measuring {filename} took longer than SIZETRACK_MEASURE_SECONDS allows.",
            retry=False,
        )

    def _stop(self) -> None:
        if self._child:
            self._child.kill()
            self._child.wait()
            assert self._child.stdin
            with suppress(BrokenPipeError):
                self._child.stdin.close()
            self._child = None


def _listen(lines: IO[bytes], answers: "queue.Queue[Any]") -> None:
    with lines:
        for line in lines:
            answers.put(json.loads(line))
    answers.put(None)
