"""Inflate one stream, and mark where its output lay in its input."""

from collections.abc import Iterator
from typing import Any

from isal import igzip_lib, isal_zlib

InflateError: Any = isal_zlib.error  # its stub does not say that it is an exception

Marks = tuple[list[int], list[int]]  # installed offsets, and the download offsets that match

READ_BYTES, MOST_OUTPUT = 2**20, 2**19
_MARK_BYTES = 2**16  # of input between marks; a range's ends are interpolated between two


def inflate(blocks: Iterator[bytes], packed_size: int, size: int, marks: Marks) -> Iterator[bytes]:
    """`blocks` are of `READ_BYTES` each. It fills in `marks` as it goes."""
    # Unlike `decompressobj`, it lets go of the interpreter lock only once in a call.
    decoder, most = igzip_lib.IgzipDecompressor(), min(size + 1, MOST_OUTPUT)
    installed, download = marks
    step = max(min(_MARK_BYTES, packed_size // 256), 2048)
    produced = consumed = 0
    for block in blocks:
        view = memoryview(block)
        for at in range(0, len(block), step):
            pending: memoryview | bytes = view[at : at + step]
            consumed += len(pending)
            while not decoder.eof:
                chunk = decoder.decompress(pending, most)
                produced += len(chunk)
                yield chunk
                pending = b""
                if decoder.needs_input and len(chunk) < most:
                    break
            if produced > installed[-1]:
                installed.append(produced)
                download.append(consumed)
