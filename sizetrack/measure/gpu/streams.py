"""Containers that are compressed as one stream. They are read front to back, and never held."""

import zlib

import zstandard
from msgspec.structs import replace

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.gpu.images import Image
from sizetrack.measure.gpu.kernels import read_image
from sizetrack.model.bounds import MAX_OPENED_IMAGE_BYTES

_STEP = 1024  # of input at a time, so that one step cannot expand to much
_READ_BYTES = 2**16
_LARGEST_WINDOW = 2**31


class Expanding:
    """What `size` bytes the stream at `start` expands to. Bytes before the last read are gone."""

    def __init__(self, blob: Blob, start: int, end: int, codec: str, size: int) -> None:
        self.start, self.codec, self.size = start, codec, size
        self._input = blob.part(start, end - start)
        self._decoder = (
            zlib.decompressobj()
            if codec == "zlib"
            else zstandard.ZstdDecompressor(max_window_size=_LARGEST_WINDOW).decompressobj()
        )
        self._block, self._fed = b"", 0
        self._held, self._produced = bytearray(), 0

    def __getitem__(self, span: slice) -> bytes:
        if span.start < self._produced - len(self._held):
            raise MalformedError("the parts of a compressed bundle are out of order")
        self._advance(span.start, span.stop)
        if self._produced < span.stop:
            raise MalformedError("a compressed bundle does not expand to its stated size")
        return bytes(memoryview(self._held)[: span.stop - span.start])

    def finish(self) -> int:
        """Where the stream ended. Not every header says."""
        self._advance(self.size, self.size + 1)
        if not self._decoder.eof or self._produced != self.size:
            raise MalformedError("a compressed bundle does not expand to its stated size")
        return self.start + self._fed - len(self._decoder.unused_data)

    def _advance(self, start: int, stop: int) -> None:
        while True:
            del self._held[: max(start - (self._produced - len(self._held)), 0)]
            if self._produced >= stop or self._decoder.eof or self._fed >= self._input.size:
                return
            at = self._fed % _READ_BYTES
            if not at:
                self._block = self._input.peek(self._fed, _READ_BYTES)
            piece = self._block[at : at + _STEP]
            try:
                chunk = self._decoder.decompress(piece)
            except (zlib.error, zstandard.ZstdError) as error:
                raise MalformedError(f"a compressed bundle is corrupt: {error}") from error
            self._fed += len(piece)
            self._produced += len(chunk)
            self._held += chunk


def as_stored(images: list[Image], inner: Blob, stream: Expanding) -> tuple[list[Image], int]:
    """The images, which lie in order in `inner`, and the stream's end.

    They share the stream's bytes in proportion to their expanded size.
    """
    contents = [
        read_image(inner, image) if image.expanded <= MAX_OPENED_IMAGE_BYTES else None
        for image in images
    ]
    start, stop = stream.start, stream.finish()
    total = sum(image.size for image in images)
    stored, done = [], 0
    for image, found in zip(images, contents, strict=True):
        first = start + (stop - start) * done // total
        done += image.size
        size = start + (stop - start) * done // total - first
        stored.append(replace(image, offset=first, size=size, codec=stream.codec, contents=found))
    return stored, stop
