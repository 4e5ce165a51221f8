"""One flat pool of processes. No task waits for another, and a task's error reaches its caller.

multiprocessing would run the caller's script again in each process, and may not be used inside a
Celery worker. So each process is `sizetrack.measure.worker`, fed by a thread of ours.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
_Task = tuple[Future[Any], Callable[..., Any], tuple[Any, ...]]

_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # NumPy is used for tables only
    # glibc would give each freed buffer back to the kernel, which must then clear the next one.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**26),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # large tables cost a page fault for each 2 MiB
}


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores or 1


class InPlace(Executor):
    """For work that is a task already, or too small to share out."""

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


class Worker:
    """A process that runs one function at a time. It ends when we do, however we end."""

    def __init__(self, scratch: str = "", temporary: str = "") -> None:
        """If we are killed, it removes the folder `scratch`. Its own go into `temporary`."""
        paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
        places = {
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
            "TMPDIR": temporary or tempfile.gettempdir(),
        }
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "sizetrack.measure.worker", scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT | places,
            start_new_session=True,  # Ctrl-C is for us to act on
        )

    def call(self, hear: Callable[[Any], None], fn: Callable[..., T], *args: Any) -> T:
        """`hear` gets what the function gives to `tell`."""
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump(pickle.dumps((fn, args)), self.process.stdin)
            self.process.stdin.flush()
            while (message := pickle.load(self.process.stdout))[0] == "news":
                hear(message[1])
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            status = self.process.wait()
            how = f"was killed by signal {-status}" if status < 0 else "crashed"
            raise ChildProcessError(f"a measuring process {how}") from None
        if message[0] == "error":
            raise message[1]
        result: T = message[1]
        return result

    def close(self) -> None:
        self.process.kill()
        with suppress(BrokenPipeError), self.process:  # which closes its pipes, and waits for it
            pass


def tell(news: object, kind: str = "news") -> None:
    """From inside a worker, to its caller."""
    sys.stdout.buffer.write(pickle.dumps((kind, news)))
    sys.stdout.buffer.flush()


class Pool(Executor):
    """Tasks start in the order given, but single ones before those of a `map`.

    One binary's hundred runs of images would else hold up the long steps of the next.
    Shutting it down ends all at once.
    """

    def __init__(self, most: int, scratch: str, hear: Callable[[Any], None]) -> None:
        self._scratch, self._hear, self._is_over = scratch, hear, False
        self._threads = ThreadPoolExecutor(most)
        self._workers: list[Worker] = []
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        self._single: deque[_Task] = deque()
        self._mapped: deque[_Task] = deque()
        self._lock = threading.Lock()

    def grow(self, size: int) -> None:
        while len(self._workers) < size:
            self._workers.append(Worker(self._scratch))
            self._idle.put(self._workers[-1])

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return self._queue(self._single, fn, args)

    def map(self, fn: Callable[..., T], *iterables: Iterable[Any], **_: Any) -> Iterator[T]:
        futures = deque(
            self._queue(self._mapped, fn, args) for args in zip(*iterables, strict=False)
        )
        return (futures.popleft().result() for _ in range(len(futures)))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        self._is_over = True
        for worker in self._workers:
            worker.process.kill()
        self._threads.shutdown()
        for worker in self._workers:
            worker.close()

    def _queue(self, tasks: deque[_Task], fn: Callable[..., T], args: tuple[Any, ...]) -> Future[T]:
        future: Future[T] = Future()
        with self._lock:  # one that is refused after a shutdown must not stay in the queue
            self._threads.submit(self._run_next)
            tasks.append((future, fn, args))
        return future

    def _run_next(self) -> None:
        worker = self._idle.get()
        with self._lock:
            future, fn, args = (self._single or self._mapped).popleft()
        try:
            if self._is_over:
                raise CancelledError
            future.set_result(worker.call(self._hear, fn, *args))
        except BaseException as error:
            future.set_exception(error)
        finally:
            self._idle.put(worker)
