"""Where each installed byte of a member lay in the compressed stream."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]


class Curve:
    """Maps installed offsets to download offsets.

    The map never falls and yields integers, so the download bytes of ranges that tile a
    member sum exactly to the member's compressed size.
    """

    def __init__(self, installed: Sequence[int], download: Sequence[int]) -> None:
        self._installed = np.asarray(installed, dtype=np.float64)
        self._download = np.asarray(download, dtype=np.float64)

    def at(self, offsets: Ints | Sequence[int]) -> Ints:
        return np.rint(np.interp(offsets, self._installed, self._download)).astype(np.int64)

    def between(self, starts: Ints | Sequence[int], sizes: Ints | Sequence[int]) -> Ints:
        first = np.asarray(starts, dtype=np.int64)
        return self.at(first + np.asarray(sizes, dtype=np.int64)) - self.at(first)
