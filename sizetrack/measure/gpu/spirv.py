"""SPIR-V modules. Nothing in one says how long it is."""

import re
from struct import Struct

import numpy as np

from sizetrack.measure.blob import Blob, c_string
from sizetrack.model.bounds import MAX_KERNELS_IN_IMAGE, MAX_SYMBOL_LENGTH

MAGIC = b"\x03\x02\x23\x07\x00"

_HEADER_BYTES = 20
_INSTRUCTION = Struct("<HH4xI")  # opcode, words; then an entry point's function
_ENTRY_POINT, _BEFORE_ENTRY_POINTS = 15, (10, 11, 14, 17)
_FUNCTION, _FUNCTION_END = 0x00050036, 0x00010038
# A function's end, and then what the next image starts with.
_LAST_END = re.compile(
    rb"\x38\x00\x01\x00(?=\0{0,64}(?:\x03\x02\x23\x07\x00|!<arch>\n|\x28\xb5\x2f\xfd|\x7fELF))"
)
_OVERLAP, _LARGEST_STEP = 80, 2**22


def end_of(blob: Blob, offset: int, end: int) -> int:
    position, step = offset, 2**13
    while position < end:
        if match := _LAST_END.search(blob.read(position, min(step + _OVERLAP, end - position))):
            return position + match.end()
        position, step = position + step, min(step * 2, _LARGEST_STEP)
    return end


def kernels_in(data: bytes) -> list[tuple[bytes, int]]:
    """Each entry point, with the size of its own function and not of those that it calls."""
    names, position = {}, _HEADER_BYTES
    for _ in range(MAX_KERNELS_IN_IMAGE):
        if position + _INSTRUCTION.size > len(data):
            break
        opcode, words, function = _INSTRUCTION.unpack_from(data, position)
        if not words or opcode not in (_ENTRY_POINT, *_BEFORE_ENTRY_POINTS):
            break
        if opcode == _ENTRY_POINT and words > 3:
            names[function] = c_string(data, position + 12, min(words * 4 - 12, MAX_SYMBOL_LENGTH))
        position += words * 4
    code = np.frombuffer(data, "<u4", len(data) // 4)
    starts = np.flatnonzero(code[:-2] == _FUNCTION)
    ends = np.append(np.flatnonzero(code == _FUNCTION_END), len(code) - 1)
    stops = np.minimum(ends[np.searchsorted(ends, starts)] + 1, np.append(starts[1:], len(code)))
    entries = np.isin(code[starts + 2], list(names))
    sizes = zip(code[starts + 2][entries].tolist(), (stops - starts)[entries].tolist(), strict=True)
    return [(names[function], words * 4) for function, words in dict(sizes).items()]
