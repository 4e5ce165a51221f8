"""Names that survive stripping in a binary's strings. They show presence, never a share."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from sizetrack.measure.blob import Blob
from sizetrack.measure.layout import Region
from sizetrack.model.generators import GENERATOR, MARKERS
from sizetrack.model.report import Trace
from sizetrack.model.signatures import Signatures
from sizetrack.text import clean

MOST_TRACES = 2000
# Past this much text a binary embeds sources or data, whose words say nothing of its own code.
_MOST_TEXT_BYTES = 32 * 2**20
_CHUNK_BYTES = 2**20
_BLOCK_BYTES = 64

# Panics and assertions keep the path of their source file.
_PATH = re.compile(
    rb"[/\\](?:(?:index\.crates\.io|github\.com)-[0-9a-f]{16}[/\\]"
    rb"(?P<crate>[\w-]{1,64}?)-[0-9]+\.[0-9]+\.[0-9]"
    rb"|(?:third[_-]?party|3rd[_-]?party|external|_deps|vendor|submodules|buildtrees)[/\\]"
    rb"(?P<folder>[A-Za-z][\w+-]{1,40}?)(?:-src|-build|[-_]v?[0-9][0-9._]*)?[/\\])"
)
# The names of C++ types, kept for RTTI: `N4llvm5ValueE`, or MSVC's `.?AVValue@llvm@@`.
_ITANIUM_TYPE = re.compile(rb"\0N([0-9]{1,2})([A-Za-z]\w{3,80})")
_MSVC_TYPE = re.compile(rb"\.\?A[VU][^\0]{1,400}@([A-Za-z]\w{1,60})@@\0")


def find_traces(
    blob: Blob, regions: list[Region], format_name: str, signatures: Signatures
) -> list[Trace] | None:
    """None if not all could be read, so that a name that is not listed is truly absent."""
    text = bytearray()
    for chunk in _data_chunks(blob, regions):
        text += _text_in(chunk)
        if len(text) > _MOST_TEXT_BYTES:
            return None
    counts: Counter[tuple[str, bytes]] = Counter()
    for (crate, folder), count in Counter(_PATH.findall(text)).items():
        if crate:
            counts["rust", crate.replace(b"-", b"_")] += count
        else:
            counts["", folder] += count
    if format_name == "pe":
        counts.update(("c++", name + b"::") for name in _MSVC_TYPE.findall(text))
    else:
        types = _ITANIUM_TYPE.findall(text)
        counts.update(("c++", name[: int(n)] + b"::") for n, name in types if len(name) > int(n))
    for library in signatures.libraries:
        if count := sum(text.count(marker) for marker in library.strings):
            counts["library", library.name.encode()] = count
    for name, marker in MARKERS.items():
        if count := text.count(marker):
            counts[GENERATOR, name.encode()] = count
    if len(counts) > MOST_TRACES:
        return None
    return [Trace(clean(name), kind, count) for (kind, name), count in sorted(counts.items())]


def _data_chunks(blob: Blob, regions: list[Region]) -> Iterator[bytes]:
    for region in regions:
        if region.content == "data" and not region.name.endswith("gopclntab"):
            for offset in range(region.offset, region.end, _CHUNK_BYTES):
                yield blob.read(offset, min(_CHUNK_BYTES, region.end - offset))


def _text_in(chunk: bytes) -> bytes:
    """The blocks in and beside which eight bytes in a row look like text. Most data is not."""
    chunk = chunk.ljust(len(chunk) + -len(chunk) % _BLOCK_BYTES, b"\0")
    words = np.frombuffer(chunk, np.uint64)
    each_byte = np.uint64(0x0101010101010101)
    high = each_byte * np.uint64(0x80)
    printable = (words + each_byte * np.uint64(0x60)) & ~words & high == high  # 0x20 to 0x7F
    has_text = printable.view(np.uint64) != 0
    kept = has_text.copy()
    kept[1:] |= has_text[:-1]
    kept[:-1] |= has_text[1:]
    text: bytes = words.reshape(len(kept), -1)[kept].tobytes()
    return text
