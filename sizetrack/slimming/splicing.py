"""A new file, described as pieces of others. No piece is read until the file is."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from itertools import accumulate

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob

Span = tuple[int, int]  # start and end

CHUNK_BYTES = 2**22


class _Zeros:
    def __getitem__(self, span: slice) -> bytes:
        return bytes(span.stop - span.start)


class _Joined:
    def __init__(self, pieces: list[Blob]) -> None:
        self._pieces = pieces
        self._starts = [0, *accumulate(piece.size for piece in pieces)]

    def __getitem__(self, span: slice) -> bytes:
        parts, position, index = [], span.start, bisect_right(self._starts, span.start) - 1
        while position < span.stop:
            part = self._pieces[index].peek(position - self._starts[index], span.stop - position)
            parts.append(part)
            position, index = position + len(part), index + 1
        return b"".join(parts)


def zeros(size: int) -> Blob:
    return Blob(_Zeros(), size)


def joined(pieces: Iterable[Blob]) -> Blob:
    pieces = list(pieces)
    return Blob(_Joined(pieces), sum(piece.size for piece in pieces))


def overlaid(blob: Blob, patches: Mapping[int, Blob]) -> Blob:
    """Each patch takes the place of as many bytes, at its offset."""
    pieces, done = [], 0
    for offset, patch in sorted(patches.items()):
        if offset < done:
            raise MalformedError("its tables overlap")
        pieces += [blob.part(done, offset - done), patch]
        done = offset + patch.size
    return joined([*pieces, blob.part(done, blob.size - done)])


def between(spans: Iterable[Span], start: int, end: int) -> list[Span]:
    """What the spans, which are in order, leave of a range."""
    edges = [start, *(edge for span in spans for edge in span), end]
    return [
        (first, last) for first, last in zip(edges[::2], edges[1::2], strict=True) if last > first
    ]


def round_up(size: int, step: int) -> int:
    return -(-size // step) * step
