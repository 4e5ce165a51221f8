"""Watch a large binary pass by: open its fatbins at once, and spare the spool what it can."""

from collections import deque
from contextlib import suppress

import numpy as np

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.formats.elf_tables import Elf
from sizetrack.measure.gpu import cuda
from sizetrack.measure.gpu.opening import Opener
from sizetrack.measure.spool import Spool

_FATBIN_HEADER_BYTES = 16
_FATBIN_START = np.frombuffer(cuda.MAGIC + bytes([_FATBIN_HEADER_BYTES, 0]), "<u8")[0]
# A section's first mebibyte goes into a digest, so the ends of long runs are kept.
_KEPT_BYTES, _KEPT_OF_IMAGE = 4 * 2**20, 256
_LEAST_LEFT_OUT = 2**14
_MOST_PADDING = 64  # between the fatbins of one section
_MOST_REMEMBERED = 2**15  # fatbins; any others are read again
_READ_ONLY, _EXECUTABLE = 4, 5


class Lookahead:
    def __init__(self, spool: Spool, opener: Opener) -> None:
        self._spool, self._opener = spool, opener
        self._fatbins: deque[tuple[int, int]] = deque()  # begun, and not yet opened
        self._seen = self._covered = 0
        self._run = (0, 0)  # of fatbins that lie back to back

    def take(self, chunk: bytes) -> None:
        if not self._seen:
            self._leave_out_code(Blob.of(chunk))
        self._spool.append(chunk)
        self._find_fatbins(chunk)
        self._seen += len(chunk)
        images, blob = [], self._opener.blob
        while self._fatbins and self._fatbins[0][1] <= self._seen:
            start, end = self._fatbins.popleft()
            self._run = self._run[0] if start - self._run[1] <= _MOST_PADDING else start, end
            with suppress(MalformedError):
                fatbin = cuda.read_fatbin(blob, start, end)
                if len(self._opener.fatbins) < _MOST_REMEMBERED:
                    self._opener.fatbins[start] = fatbin
                images += [(image, image.payload - self._run[0]) for image in fatbin.images]
        if images:
            depths = dict(images)
            for image in self._opener.open_early(list(depths)):
                if depths[image] > _KEPT_BYTES and image.length > _LEAST_LEFT_OUT:
                    self._spool.leave_out(
                        image.payload + _KEPT_OF_IMAGE, image.payload + image.length
                    )
        self._spool.settle(self._fatbins[0][0] if self._fatbins else self._seen)

    def _find_fatbins(self, chunk: bytes) -> None:
        skip = max(self._covered - self._seen, 0)
        skip += -(self._seen + skip) % 8
        if len(chunk) - skip < _FATBIN_HEADER_BYTES:
            return
        words = np.frombuffer(chunk, "<u8", (len(chunk) - skip) // 8, skip)
        for index in np.flatnonzero(words[:-1] == _FATBIN_START).tolist():
            offset = self._seen + skip + index * 8
            end = offset + _FATBIN_HEADER_BYTES + int(words[index + 1])
            if self._covered <= offset and end <= self._opener.blob.size:
                self._fatbins.append((offset, end))
                self._covered = end

    def _leave_out_code(self, head: Blob) -> None:
        """A linker that starts with a read-only segment puts only code in an executable one."""
        with suppress(MalformedError):
            segments = Elf(head).segments if head.peek(0, 4) == b"\x7fELF" else []
            loads = [segment for segment in segments if segment.p_type == "PT_LOAD"]
            if loads and loads[0].p_flags == _READ_ONLY:
                for code in (segment for segment in loads if segment.p_flags == _EXECUTABLE):
                    end = code.p_offset + code.p_filesz
                    self._spool.leave_out(code.p_offset + _KEPT_BYTES, end - _KEPT_BYTES)
