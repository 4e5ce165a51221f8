"""A huge member is inflated in a process of its own, which never waits for the interpreter lock.

A thread would need the lock at each mark, and so lose a third of its time to the readers of tables.
The inflater is this module run as a program. It fills the slots of a ring of shared memory in turn.
For each, it takes a byte from a pipe of tickets, which says that the slot is free, and then prints
how much it put there. A line of marks follows the last slot. It ends if the pipe is closed.
"""

import json
import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import cycle

from sizetrack.measure.archives import processes
from sizetrack.measure.archives.inflate import MOST_OUTPUT, READ_BYTES, Marks, inflate
from sizetrack.measure.cores import usable_cores

_WORTH_A_PROCESS = 2**27  # packed bytes
_SLOT_BYTES, _SLOTS = 2**21 + MOST_OUTPUT, 4
_RING_BYTES = _SLOT_BYTES * _SLOTS


def is_worthwhile(packed_size: int, archive_size: int) -> bool:
    """Only a member that is more than one core's share of its archive sets the pace."""
    sets_pace = packed_size >= _WORTH_A_PROCESS and packed_size * usable_cores() > archive_size
    return sets_pace and sys.platform == "linux" and processes.can_start()


def inflate_apart(
    descriptor: int, start: int, packed_size: int, size: int, marks: Marks
) -> Iterator[bytes]:
    """Like `inflate`, from a part of an open file. Raises `OSError` on any failure."""
    with ExitStack() as stack:
        # We keep both ends of the pipe open, so that writing to it can never raise SIGPIPE.
        tickets, issuer = os.pipe()
        stack.callback(os.close, tickets)
        stack.callback(os.close, issuer)
        stack.callback(os.close, memory := os.memfd_create("sizetrack"))
        os.ftruncate(memory, _RING_BYTES)
        ring = stack.enter_context(mmap.mmap(memory, _RING_BYTES))
        shared = [descriptor, memory, tickets]
        process = processes.start(__name__, shared, *shared, start, packed_size, size)
        stack.enter_context(process)
        stack.callback(process.kill)
        assert process.stdout
        os.write(issuer, bytes(_SLOTS))
        for slot in _slots():
            line = process.stdout.readline()
            if not line.rstrip().isdigit() or not line.endswith(b"\n"):
                break
            chunk = ring[slot : slot + int(line)]
            os.write(issuer, bytes(1))
            yield chunk
    try:
        marks[0][:], marks[1][:] = json.loads(line)
    except ValueError as error:
        raise OSError("the inflater stopped early") from error


def _slots() -> Iterator[int]:
    return cycle(range(0, _RING_BYTES, _SLOT_BYTES))


def _fill_slots(
    descriptor: int, memory: int, tickets: int, start: int, packed_size: int, size: int
) -> None:
    ring, end = mmap.mmap(memory, _RING_BYTES), start + packed_size
    blocks = (
        os.pread(descriptor, min(READ_BYTES, end - at), at) for at in range(start, end, READ_BYTES)
    )
    marks: Marks = ([0], [0])
    chunks = inflate(blocks, packed_size, size, marks)
    for slot in _slots():
        if not os.read(tickets, 1):
            return
        filled = 0
        for chunk in chunks:
            ring[slot + filled : slot + filled + len(chunk)] = chunk
            filled += len(chunk)
            if filled + MOST_OUTPUT > _SLOT_BYTES:
                break
        if not filled:
            break
        print(filled, flush=True)
    print(json.dumps(marks), flush=True)


if __name__ == "__main__":
    _fill_slots(*map(int, sys.argv[1:]))
