"""Let a decoder run in a thread of its own: one stream cannot be split, so it sets the pace."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

_BLOCK_BYTES, _BLOCKS_AHEAD = 2**21, 12


@contextmanager
def prefetched(chunks: Iterator[bytes]) -> Iterator[Iterator[bytes]]:
    """The same bytes, in larger blocks."""

    def next_block() -> list[bytes]:
        parts, size = [], 0
        while size < _BLOCK_BYTES and (chunk := next(chunks, None)) is not None:
            parts.append(chunk)
            size += len(chunk)
        return parts

    def blocks() -> Iterator[bytes]:
        while parts := ahead.popleft().result():
            ahead.append(thread.submit(next_block))
            yield b"".join(parts)

    thread = ThreadPoolExecutor(1)
    ahead = deque(thread.submit(next_block) for _ in range(_BLOCKS_AHEAD))
    try:
        yield blocks()
    finally:
        thread.shutdown(cancel_futures=True)
