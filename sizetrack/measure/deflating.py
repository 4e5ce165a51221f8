"""What a file that is stored plain would weigh if it were deflated, by a trial on its bytes."""

import zlib

_SLICE_BYTES = 2**17
_SLICES_IN_A_BUILD = 128


class DeflateTrial:
    """It is fed the whole file, and deflates evenly spaced slices. `share` is of its build."""

    def __init__(self, size: int, share: float) -> None:
        self._size = size
        self._step = max(size // max(round(_SLICES_IN_A_BUILD * share), 1), _SLICE_BYTES)
        self._packer = zlib.compressobj(wbits=-zlib.MAX_WBITS)
        self._seen = self._sampled = self._packed = 0

    def update(self, chunk: bytes) -> None:
        start, end = self._seen, self._seen + len(chunk)
        for first in range(start - start % self._step, end, self._step):
            sample = chunk[max(first - start, 0) : max(first + _SLICE_BYTES - start, 0)]
            self._sampled += len(sample)
            self._packed += len(self._packer.compress(sample))
        self._seen = end

    def result(self) -> int:
        packed = self._packed + len(self._packer.flush())
        return min(round(self._size * packed / max(self._sampled, 1)), self._size)
