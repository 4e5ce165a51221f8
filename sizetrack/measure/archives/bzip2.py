"""bzip2 decodes slowly, but its blocks are independent, so a large stream gets every core.

Each block's checksum is then checked, but not the one over all of them.
"""

import bz2
from typing import Any

from sizetrack.measure.blob import BlobReader
from sizetrack.measure.cores import usable_cores

_WORTH_THREADS = 2**22


class ParallelBzip2:
    def __init__(self, file: BlobReader) -> None:
        import indexed_bzip2

        self.position, self._size = 0, file.blob.size  # the start of the block that is being read
        self._file = indexed_bzip2.IndexedBzip2File(file, parallelization=max(usable_cores(), 2))

    def read(self, size: int) -> bytes:
        try:
            chunk = bytes(self._file.read(size))
        except (RuntimeError, ValueError, ArithmeticError, IndexError) as error:
            raise OSError("a block is damaged") from error
        start = self._file.tell_compressed() // 8  # 0 in the last block, too
        self.position = start if start >= self.position else self._size
        return chunk

    def close(self) -> None:
        self._file.close()


def open_bzip2(file: BlobReader) -> Any:
    return ParallelBzip2(file) if file.blob.size >= _WORTH_THREADS else bz2.BZ2File(file)
