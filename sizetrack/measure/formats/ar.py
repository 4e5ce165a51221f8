"""Static libraries: the sections of all their objects, added up by name."""

import re
from dataclasses import replace

from msgspec import structs

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.formats import HEAD_BYTES, identify, read_layout
from sizetrack.measure.formats.elf import with_symbols
from sizetrack.measure.layout import Layout, Region, combine, tile
from sizetrack.model.names import unit_name
from sizetrack.model.report import HEADERS, UNKNOWN
from sizetrack.text import clean

_MAGIC_BYTES, _HEADER_BYTES = 8, 60
_INDEXES = (b"/", b"/SYM64/", b"__.SYMDEF", b"__.SYMDEF SORTED", b"__.SYMDEF_64")
# -ffunction-sections gives every function a section of its own; the linker folds them like this.
_PER_SYMBOL = re.compile(
    r"((?:\.rela?)?\.(?:text|rodata|data\.rel\.ro|data|gcc_except_table|tdata))\..*"
)


def read(blob: Blob) -> Layout:
    regions = [Region(HEADERS, 0, _MAGIC_BYTES)]
    objects, warnings = [], []
    long_names = b""
    offset = _MAGIC_BYTES
    while offset + _HEADER_BYTES <= blob.size:
        header = blob.read(offset, _HEADER_BYTES)
        name, digits = header[:16].rstrip(), header[48:58].strip()
        start = offset + _HEADER_BYTES
        if header[58:] != b"`\n" or not digits.isdigit() or start + int(digits) > blob.size:
            warnings.append(f"its member at offset {offset:,} is damaged")
            regions.append(Region(UNKNOWN, offset, blob.size - offset))
            break
        end = start + int(digits)
        if name.startswith(b"#1/") and name[3:].isdigit():  # BSD: the name precedes the data
            length = min(int(name[3:]), end - start)
            name = blob.read(start, min(length, 1024)).rstrip(b"\0")
            start += length
        elif name[1:].isdigit() and name.startswith(b"/"):  # GNU: an offset into the long names
            name = re.split(rb"[\n\0]", long_names[int(name[1:]) : int(name[1:]) + 1024])[0]
        regions.append(Region(HEADERS, offset, start - offset))
        if name == b"//":
            long_names = blob.read(start, end - start)
            regions.append(Region(HEADERS, start, end - start))
        elif name in _INDEXES:
            regions.append(Region("[symbol index]", start, end - start, "dynsym"))
        else:
            member = blob.part(start, end - start)
            objects.append((start, _read_object(clean(name.rstrip(b"/")), member)))
        offset = end + end % 2
    whole = combine(objects)
    return replace(
        whole,
        regions=[*regions, *whole.regions],
        facts=structs.replace(whole.facts, mapped_span=0),
        warnings=[*warnings, *whole.warnings],
    )


def _read_object(name: str, blob: Blob) -> Layout:
    head = blob.peek(0, HEAD_BYTES)
    format_name = identify(head)
    if format_name not in ("elf", "macho") or head.startswith(b"\xca\xfe"):
        return Layout([Region("[objects]", 0, blob.size, "data")])  # COFF or bitcode
    try:
        layout = with_symbols(blob, read_layout(format_name, blob))
    except MalformedError as error:
        return Layout([Region(UNKNOWN, 0, blob.size)], warnings=[f"{name} is damaged ({error})"])
    regions = [
        replace(region, name=match[1]) if (match := _PER_SYMBOL.fullmatch(region.name)) else region
        for region in tile(layout.regions, blob.size)
    ]
    units = {region.offset: unit_name(name) for region in regions if region.content == "fatbin"}
    return replace(layout, regions=regions, units=units | layout.units)
