"""The kernels of a zstd cubin from its first bytes, which spares expanding its code.

Its section table comes last. But ptxas starts with the sections' names, the symbols' names and
the symbols, and a kernel's symbol has the size of its section. Whatever does not look like that,
or has debug sections to weigh, is left to the reader of whole images. Damage past the head goes
unseen; it changes no size.
"""

from struct import Struct

import zstandard

from sizetrack.errors import MalformedError
from sizetrack.measure.elf_tables import STT_FUNC
from sizetrack.measure.gpu.images import EM_CUDA, Kernels, named
from sizetrack.model.bounds import MAX_KERNELS_IN_IMAGE

_HEADER = Struct("<8xB9xH40xH2x")  # ABI version, e_machine, e_shnum
_SYMBOL = Struct("<IBxHQQ")  # name, info, section, value, size
_FIRST_NAMES = b"\0.shstrtab\0.strtab\0.symtab\0"
_DEBUG, _NOTE = b"\0.debug_line\0", b"NVIDIA Corp\0"
_STEP, _NOTE_BYTES, _MOST_PADDING = 2**17, 256, 4096
_ROWS_AT_ONCE = 100


class _UnusualError(Exception):
    pass


class _Head:
    def __init__(self, stream: zstandard.ZstdDecompressionReader, most: int) -> None:
        self._stream, self._left, self.data = stream, most, b""

    def grow(self) -> None:
        step = len(self.data) // 4 or self._left // 14  # a head is about a tenth of its image
        more = self._stream.read(max(step, _STEP))
        self._left -= len(more)
        if not more or self._left < 0:
            raise _UnusualError
        self.data += more

    def read(self, start: int, size: int) -> bytes:
        while len(self.data) < start + size:
            self.grow()
        return self.data[start : start + size]

    def find(self, needle: bytes, start: int) -> int:
        while (found := self.data.find(needle, start)) < 0:
            start = max(start, len(self.data) - len(needle))
            self.grow()
        return found


def read_head(
    decoder: zstandard.ZstdDecompressor, packed: bytes, expanded: int
) -> tuple[Kernels, bytes] | None:
    """The kernels, and the header with the toolkit's note if it has one."""
    try:
        return _read(_Head(decoder.stream_reader(packed), expanded), expanded)
    except (_UnusualError, MalformedError, zstandard.ZstdError):
        return None


def _read(head: _Head, expanded: int) -> tuple[Kernels, bytes]:
    header = head.read(0, _HEADER.size)
    abi, machine, sections = _HEADER.unpack(header)
    if machine != EM_CUDA or head.read(_HEADER.size, len(_FIRST_NAMES)) != _FIRST_NAMES:
        raise _UnusualError
    strings_at = head.find(_FIRST_NAMES, _HEADER.size + 1)
    strings_end = head.find(bytes(_SYMBOL.size + 1), strings_at) + 1  # the first symbol is zeros
    if head.data.find(_DEBUG, 0, strings_at) >= 0:
        raise _UnusualError
    padding = head.read(strings_end, _MOST_PADDING)
    start = (strings_end + len(padding) - len(padding.lstrip(b"\0"))) // 8 * 8
    functions, end = _functions(head, start, strings_end - strings_at, sections)
    indexes = sorted(functions)
    if not indexes or len(indexes) != indexes[-1] - indexes[0] + 1:  # code sections lie together
        raise _UnusualError
    starts = [strings_at + functions[index][0] for index in indexes]
    sizes = [functions[index][1] for index in indexes]
    if any(head.data[start - 1] for start in starts):
        raise _UnusualError
    kernels = named(starts, sizes, head.data, strings_end)
    ends = (b"\0.text.%b\0" % kernels[at][0] for at in (0, -1))
    are_listed = all(head.data.find(name, 0, strings_at + 1) >= 0 for name in ends)
    if not are_listed or sum(sizes) > expanded:
        raise _UnusualError
    return kernels, header + (head.read(head.find(_NOTE, end), _NOTE_BYTES) if abi >= 8 else b"")


def _functions(
    head: _Head, position: int, strings: int, sections: int
) -> tuple[dict[int, tuple[int, int]], int]:
    """The name and size of what starts each section. Symbols end at a row that names nothing."""
    functions: dict[int, tuple[int, int]] = {}
    for _ in range(MAX_KERNELS_IN_IMAGE // _ROWS_AT_ONCE):
        for name, info, section, value, size in _SYMBOL.iter_unpack(
            head.read(position, _ROWS_AT_ONCE * _SYMBOL.size)
        ):
            if name >= strings or section >= sections:
                return functions, position
            if section and not value and info & 0xF == STT_FUNC:
                functions[section] = name, size
        position += _ROWS_AT_ONCE * _SYMBOL.size
    raise _UnusualError
