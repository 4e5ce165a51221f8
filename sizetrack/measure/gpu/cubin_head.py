"""The kernels of a zstd cubin from its first bytes, which spares expanding its code.

Its section table comes last. But ptxas starts with the sections' names, the symbols' names and
the symbols, and a kernel's symbol has the size of its section. Whatever does not look like that,
or has debug sections to weigh, is left to the reader of whole images. Damage past the head goes
unseen; it changes no size.
"""

from struct import Struct

import numpy as np
import zstandard

from sizetrack.errors import MalformedError
from sizetrack.measure.elf_tables import STT_FUNC, SYMBOL_64LE, Table
from sizetrack.measure.gpu.images import EM_CUDA, Kernels, named
from sizetrack.model.bounds import MAX_KERNELS_IN_IMAGE

_HEADER = Struct("<8xB9xH40xH2x")  # ABI version, e_machine, e_shnum
_FIRST_NAMES = b"\0.shstrtab\0.strtab\0.symtab\0"
_DEBUG, _NOTE = b"\0.debug_line\0", b"NVIDIA Corp\0"
_STEP, _NOTE_BYTES, _MOST_PADDING = 2**17, 256, 4096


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
    first_symbol = bytes(SYMBOL_64LE.itemsize)
    strings_end = head.find(b"\0" + first_symbol, strings_at) + 1
    if head.data.find(_DEBUG, 0, strings_at) >= 0:
        raise _UnusualError
    padding = head.read(strings_end, _MOST_PADDING)
    start = (strings_end + len(padding) - len(padding.lstrip(b"\0"))) // 8 * 8
    symbols = _symbols(head, start, strings_end - strings_at, sections)
    starts_a_section = (symbols["shndx"] > 0) & (symbols["value"] == 0)
    functions = symbols[starts_a_section & (symbols["info"] & 0xF == STT_FUNC)]
    functions = functions[functions["shndx"].argsort()]
    if not len(functions) or (np.diff(functions["shndx"]) != 1).any():  # code sections lie together
        raise _UnusualError
    starts = [strings_at + name for name in functions["name"].tolist()]
    sizes = functions["size"].tolist()
    if any(head.data[start - 1] for start in starts):
        raise _UnusualError
    kernels = named(starts, sizes, head.data, strings_end)
    first, last = (b"\0.text.%b\0" % kernels[at][0] for at in (0, -1))
    listed = head.data.find(first, 0, strings_at + 1), head.data.rfind(last, 0, strings_at + 1)
    if -1 in listed or sum(sizes) > expanded:
        raise _UnusualError
    if abi >= 8:
        header += head.read(head.find(_NOTE, start + symbols.nbytes), _NOTE_BYTES)
    return kernels, header


def _symbols(head: _Head, start: int, strings: int, sections: int) -> Table:
    """They end at a row that names nothing."""
    while True:
        count = min((len(head.data) - start) // SYMBOL_64LE.itemsize, MAX_KERNELS_IN_IMAGE)
        rows = np.frombuffer(head.data, SYMBOL_64LE, count, start)
        beyond = np.flatnonzero((rows["name"] >= strings) | (rows["shndx"] >= sections))
        if len(beyond):
            return rows[: beyond[0]]
        if count == MAX_KERNELS_IN_IMAGE:
            raise _UnusualError
        head.grow()
