"""Deflate on every core. The stream does not depend on how many there are."""

import zlib
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future

from sizetrack.measure.blob import Blob

_BLOCK_BYTES, _WINDOW_BYTES = 2**20, 2**15
_BLOCKS_AHEAD = 32


def deflate(blob: Blob, pool: Executor) -> Iterator[bytes]:
    ahead: deque[Future[bytes]] = deque()
    for offset in range(0, max(blob.size, 1), _BLOCK_BYTES):
        ahead.append(pool.submit(_block, blob, offset))
        if len(ahead) > _BLOCKS_AHEAD:
            yield ahead.popleft().result()
    yield from (future.result() for future in ahead)


def _block(blob: Blob, offset: int) -> bytes:
    """It may refer to the bytes before it, and ends on a whole byte."""
    start = max(offset - _WINDOW_BYTES, 0)
    packer = zlib.compressobj(wbits=-15, zdict=blob.read(start, offset - start))
    is_last = offset + _BLOCK_BYTES >= blob.size
    packed = packer.compress(blob.peek(offset, _BLOCK_BYTES))
    return packed + packer.flush(zlib.Z_FINISH if is_last else zlib.Z_SYNC_FLUSH)
