"""Go's table of functions, which the runtime needs and stripping therefore keeps."""

import re
from collections import Counter
from collections.abc import Iterator
from struct import Struct

import numpy as np

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.curve import Ints
from sizetrack.measure.layout import Region
from sizetrack.text import clean

# Little-endian, 64-bit tables. From Go 1.18 on, entries are 32-bit offsets.
_GO_116, _GO_118, _GO_120 = (
    b"\xfa\xff\xff\xff\0\0",
    b"\xf0\xff\xff\xff\0\0",
    b"\xf1\xff\xff\xff\0\0",
)
_MAGICS = (_GO_116, _GO_118, _GO_120)
# The count of functions, and where their names start and end, and where their rows start.
_HEADER_116, _HEADER_118 = Struct("<8xQ8xQQ16xQ"), Struct("<8xQ16xQQ16xQ")
_BUILD_ID = b"\xff Go build ID"
_MOST_TRIES = 16
# The compiler writes a type's equality and hash functions, and names them after it.
_PACKAGE = re.compile(rb"(?:type[:.]\.(?:eq|hash)\.)?((?:[\w.~%-]+/)*[\w~%-]+)\.")
_LONGEST_PACKAGE = 400
_THREE_PART_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "golang.org")
_GENERATED = "(generated)"


def code_by_module(blob: Blob, regions: list[Region]) -> Counter[str]:
    """Bytes of machine code by module, or by first folder in the standard library."""
    sizes: Counter[str] = Counter()
    homes = [region for region in regions if region.name.endswith("gopclntab")]
    if not homes and _is_go(blob, regions):  # PE files and shared libraries keep it in data
        homes = [region for region in regions if region.content == "data"]
    for region in homes:
        for table in _tables(blob, region):
            try:
                sizes += _read_table(table)
            except MalformedError:
                continue  # the magic is short enough to turn up in other data
            break
    return sizes


def _is_go(blob: Blob, regions: list[Region]) -> bool:
    return any(
        region.name.endswith(("go.buildinfo", "go_buildinfo"))
        or (region.name == ".text" and blob.peek(region.offset, len(_BUILD_ID)) == _BUILD_ID)
        for region in regions
    )


def _tables(blob: Blob, region: Region) -> Iterator[Blob]:
    hits = blob.search(_MAGICS, region.offset, region.end)
    likely = (at for at in hits if blob.peek(at + 6, 2) in (b"\1\x08", b"\2\x08", b"\4\x08"))
    for _, offset in zip(range(_MOST_TRIES), likely, strict=False):
        yield blob.part(offset, region.end - offset)


def _read_table(table: Blob) -> Counter[str]:
    wide = table.read(0, len(_GO_116)) == _GO_116
    count, names_at, names_end, rows_at = table.unpack(_HEADER_116 if wide else _HEADER_118, 0)
    word = np.dtype("<u8" if wide else "<u4")
    rows = np.frombuffer(table.read(rows_at, (2 * count + 1) * word.itemsize), word)
    starts = rows[::2].astype(np.int64)
    sizes = starts[1:] - starts[:-1]
    records = rows[1::2].astype(np.int64) + word.itemsize  # a record's name follows its address
    if not count or sizes.min() < 0 or records.min() < 0 or sizes.sum() > 2**32:
        raise MalformedError("it is no table of Go functions")
    data = table.read(rows_at, (int(records.max()) + 7) // 4 * 4)
    name_offsets = np.frombuffer(data, "<u4")[records // 4].astype(np.int64)
    return _by_module(table.read(names_at, names_end - names_at), name_offsets, sizes)


def _by_module(names: bytes, offsets: Ints, sizes: Ints) -> Counter[str]:
    packages: Counter[bytes] = Counter()
    start, package = b"", b""
    for offset, size in zip(offsets.tolist(), sizes.tolist(), strict=True):
        if not (start and names.startswith(start, offset)):  # neighbours mostly share it
            match = _PACKAGE.match(names, offset, offset + _LONGEST_PACKAGE)
            start, package = match.group(0, 1) if match else (b"", b"")
        packages[package] += size
    modules: Counter[str] = Counter()
    for package, size in packages.items():
        modules[_module_of(clean(package))] += size
    return modules


def _module_of(package: str) -> str:
    parts = package.removeprefix("vendor/").replace("%2e", ".").split("/")
    if parts[0] in _THREE_PART_HOSTS:
        return "/".join(parts[:3])
    if "." in parts[0]:
        return "/".join(parts[:2])
    return parts[0] or _GENERATED
