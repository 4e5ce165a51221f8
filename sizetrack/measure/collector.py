"""Share out the members of one build among the tasks of a pool, and gather what they find.

A small member is read and measured in one task, with others. A large one is followed by a thread
here, which hands out its tasks, waits for them, and merges what they return.
"""

import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from importlib import import_module
from typing import Any

from sizetrack.measure import members
from sizetrack.measure.members import Measuring, Member, Taken, Unpacked
from sizetrack.measure.pool import InPlace, Pool, tell, usable_cores
from sizetrack.model.grouping import batches

Progress = Callable[[float], None]  # called with the share of the work that is done

_BYTES_FOR_A_PROCESS = 2**25  # installed; less is done before one has started
_MOST_PROCESSES = 16
FIRST_PROCESSES = 2  # the largest members do not wait for the others to start
_BATCH_BYTES = 2**23
_PROGRESS_SECONDS = 0.1


class Collector:
    def __init__(self, job: Measuring, progress: Progress) -> None:
        self.progress, self.taken = progress, Taken()
        self.pool: Executor = InPlace()
        self._expected_bytes, self._read_bytes, self._lock = 0, 0, threading.Lock()
        self._running: set[Future[Taken]] = set()
        self._paths: dict[str, int] = {}
        self._cores = min(usable_cores(), _MOST_PROCESSES)
        # Each holds one binary, so they also bound the scratch disk.
        self._followers = ThreadPoolExecutor(self._cores + 1)
        self._scratch = tempfile.TemporaryDirectory(prefix="sizetrack-", ignore_cleanup_errors=True)
        self.job = replace(job, scratch=os.path.realpath(self._scratch.name), advance=self._advance)

    def __enter__(self) -> "Collector":
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.shutdown()
        self._followers.shutdown(cancel_futures=True)
        self._scratch.cleanup()

    def expect(self, installed_bytes: int, most: int = _MOST_PROCESSES) -> None:
        """Start as many processes as that is worth. Call it before any member is taken."""
        self._expected_bytes = max(installed_bytes, self._expected_bytes)
        wanted = min(installed_bytes // _BYTES_FOR_A_PROCESS, self._cores, most)
        if wanted and sys.executable and not hasattr(sys, "frozen"):
            if not isinstance(self.pool, Pool):
                self.pool = Pool(self._cores, self.job.scratch, self._advance)
                self.job = replace(self.job, advance=tell)
            self.pool.grow(wanted)

    def forget(self) -> None:
        """What was taken so far turned out to be the wrapping."""
        self.taken, self._paths = Taken(), {}

    def unique(self, path: str) -> str:
        """Archives may hold one name twice; a report may not."""
        name = path
        while name in self._paths:
            self._paths[path] += 1
            name = f"{path} ({self._paths[path]})"
        if self._paths.get(path) == 2:
            self.taken.warnings.append(f"{path}: the archive holds this name more than once.")
        self._paths[name] = 1
        return name

    def take_all(self, found: Iterable[Member]) -> None:
        """The largest starts first: one deflate stream cannot be split, so it sets the pace."""
        ordered = sorted(found, key=lambda member: -member.size)
        total = sum(member.size for member in ordered)
        self.expect(total, FIRST_PROCESSES)
        self.job = replace(self.job, bytes_for_a_core=total // self._cores)
        large = [member for member in ordered if member.size > members.IN_MEMORY_BYTES]
        for member in large:
            self._follow(members.take, member, self.job, self.pool)
        self.expect(total)
        for batch in batches(ordered[len(large) :], lambda member: member.size, _BATCH_BYTES):
            self._follow(self._in_one_task, members.take_batch, batch, self.job)
        if large:  # while they are inflated, each process loads what measuring them needs
            for _ in range(self._cores):
                self._follow(self._in_one_task, members.warm_up, self.job)
            import_module("sizetrack.measure.binary")
            import_module("packaging.metadata")

    def take_next(self, member: Member) -> None:
        """From a stream, which must be read here and in order."""
        self.take_unpacked(members.unpack(member, replace(self.job, advance=int)))
        self.wait(most_running=self._cores)

    def take_unpacked(self, unpacked: Unpacked) -> None:
        if unpacked.format_name is None:
            self.taken.add(members.measure(unpacked, self.job, self.pool))
        elif isinstance(unpacked.content.data, bytes):
            self._follow(self._in_one_task, members.measure, unpacked, self.job, InPlace())
        else:
            self._follow(members.measure, unpacked, self.job, self.pool)

    def wait(self, most_running: int = 0) -> None:
        while len(self._running) > most_running:
            done, self._running = wait(self._running, _PROGRESS_SECONDS, FIRST_COMPLETED)
            for future in done:
                self.taken.add(future.result())
            if self._read_bytes:
                self.progress(min(self._read_bytes / self._expected_bytes, 1))

    def _follow(self, function: Callable[..., Taken], *args: Any) -> None:
        self._running.add(self._followers.submit(function, *args))

    def _in_one_task(self, function: Callable[..., Taken], *args: Any) -> Taken:
        return self.pool.submit(function, *args).result()

    def _advance(self, size: int) -> None:
        with self._lock:
            self._read_bytes += size
