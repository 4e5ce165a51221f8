"""A large binary on disk while it is measured, without the parts that will not be read again.

Writing a gigabyte costs as much as a third of inflating it, and most of it is GPU images that are
opened as they pass, or machine code that is only counted. Leaving those out is a guess, since the
section table comes last: if it was wrong, the binary is spooled again, whole.
"""

import tempfile
from bisect import bisect_right, insort
from collections import deque

from sizetrack.measure.blob import SharedFile
from sizetrack.measure.scratch import close_without_waiting

_MOST_HELD = 48 * 2**20


class LeftOutError(Exception):
    """Bytes that were left out are needed after all."""


class Spool:
    """One thread writes it. Others may read it once it is settled to its end."""

    def __init__(self, may_leave_out: bool) -> None:
        self._file = tempfile.TemporaryFile(prefix="sizetrack-")  # noqa: SIM115
        self._shared = SharedFile(self._file)
        self._may_leave_out = may_leave_out
        self._held: deque[tuple[int, memoryview]] = deque()  # chunks, each with its offset
        self._settled = self._size = 0
        self._gaps: list[tuple[int, int]] = []

    def __enter__(self) -> "Spool":
        return self

    def __exit__(self, *_: object) -> None:
        close_without_waiting(self._file)

    def append(self, chunk: bytes) -> None:
        self._held.append((self._size, memoryview(chunk)))
        self._size += len(chunk)

    def leave_out(self, start: int, end: int) -> None:
        start, index = max(start, self._settled), bisect_right(self._gaps, (end,))
        is_free = not index or self._gaps[index - 1][1] <= start
        if self._may_leave_out and start < end and is_free:
            insort(self._gaps, (start, end))

    def settle(self, until: int) -> None:
        """Nothing before this offset will be left out any more."""
        until = max(until, self._size - _MOST_HELD)
        while self._held and self._settled + len(self._held[0][1]) <= until:
            first, chunk = self._held.popleft()
            position, last = first, first + len(chunk)
            for start, end in (*self._gaps_within(first, last), (last, last)):
                if position < start:
                    self._shared.write(position, chunk[position - first : start - first])
                position = end
            self._settled = last

    def __getitem__(self, span: slice) -> bytes:
        start, stop, written = span.start, span.stop, min(span.stop, self._settled)
        if self._gaps_within(start, written):
            raise LeftOutError
        parts: list[bytes | memoryview] = [self._shared[start:written]] if start < written else []
        parts += (chunk[max(start - at, 0) : stop - at] for at, chunk in self._held if at < stop)
        return b"".join(part for part in parts if len(part))

    def _gaps_within(self, start: int, end: int) -> list[tuple[int, int]]:
        first = max(bisect_right(self._gaps, (start,)) - 1, 0)
        near = self._gaps[first : bisect_right(self._gaps, (end,))]
        return [gap for gap in near if gap[1] > start and start < end]
