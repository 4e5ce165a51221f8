"""Mach-O files. In a universal file each section's name starts with its slice: `arm64/...`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from macholib import mach_o
from macholib.ptypes import sizeof

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob, c_string
from sizetrack.measure.formats import HEAD_BYTES, identify, read_layout
from sizetrack.measure.gpu.sections import holds_gpu_code
from sizetrack.measure.layout import Content, Layout, Region, SymbolTable, combine, tile
from sizetrack.model.report import HEADERS, UNKNOWN, BinaryFacts
from sizetrack.text import clean

_UNIVERSAL = {b"\xca\xfe\xba\xbe": mach_o.fat_arch, b"\xca\xfe\xba\xbf": mach_o.fat_arch64}
_SEGMENTS = {
    mach_o.LC_SEGMENT: (mach_o.segment_command, mach_o.section),
    mach_o.LC_SEGMENT_64: (mach_o.segment_command_64, mach_o.section_64),
}
_LOADS = (mach_o.LC_LOAD_DYLIB, mach_o.LC_LOAD_WEAK_DYLIB, mach_o.LC_REEXPORT_DYLIB)
_ZERO_FILLED = (0x1, 0xC, 0x12)
_HAS_INSTRUCTIONS = 0x80000400
_N_STAB_OR_TYPE, _N_SECT, _N_EXT = 0xEE, 0x0E, 0x01


def read(blob: Blob) -> Layout:
    entry_type = _UNIVERSAL.get(blob.read(0, 4))
    if entry_type is None:
        return _read_thin(blob)
    count = int.from_bytes(blob.read(4, 4), "big")
    parts, slices = [], []
    for index in range(count):
        entry = _parse(entry_type, blob, 8 + index * sizeof(entry_type), ">")
        cpu = mach_o.CPU_TYPE_NAMES.get(entry.cputype, f"cpu{int(entry.cputype)}").lower()
        offset, size = int(entry.offset), int(entry.size)
        part = blob.part(offset, size)
        head = part.peek(0, HEAD_BYTES)
        if head[:4] in _UNIVERSAL or (inner := identify(head)) not in ("macho", "ar"):
            raise MalformedError(f"its {cpu} slice is not a Mach-O file")
        layout = read_layout(str(inner), part)
        regions = [replace(r, name=f"{cpu}/{r.name}") for r in tile(layout.regions, size)]
        parts.append((offset, replace(layout, regions=regions)))
        slices.append(Region(cpu, offset, size))
    whole = combine(parts)
    header = Region(HEADERS, 0, 8 + count * sizeof(entry_type))
    return replace(whole, regions=[header, *whole.regions], slices=slices)


def _parse(structure: Any, blob: Blob, offset: int, order: str) -> Any:
    return structure.from_str(blob.read(offset, sizeof(structure)), _endian_=order)


def _read_thin(blob: Blob) -> Layout:
    magic = blob.read(0, 4)
    order = ">" if magic[0] == 0xFE else "<"
    wide = 0xCF in magic
    header_type = mach_o.mach_header_64 if wide else mach_o.mach_header
    header = _parse(header_type, blob, 0, order)
    regions = [Region(HEADERS, 0, sizeof(header_type) + header.sizeofcmds)]
    sections: list[Any] = []
    segments, needed, soname = [], [], ""
    symtab = None
    for kind, body in _commands(blob.part(sizeof(header_type), header.sizeofcmds), order):
        if kind in _SEGMENTS:
            segment_type, section_type = _SEGMENTS[kind]
            segments.append(segment := _parse(segment_type, body, 0, order))
            for index in range(segment.nsects):
                at = sizeof(segment_type) + index * sizeof(section_type)
                sections.append(_parse(section_type, body, at, order))
        elif kind == mach_o.LC_SYMTAB:
            symtab = _parse(mach_o.symtab_command, body, 0, order)
        elif kind in (*_LOADS, mach_o.LC_ID_DYLIB):
            name_at = int(_parse(mach_o.dylib_command, body, 0, order).name) - 8
            name = clean(c_string(body.peek(name_at, 512), 0, 512))
            if kind == mach_o.LC_ID_DYLIB:
                soname = name
            else:
                needed.append(name)

    regions += [_region(s) for s in sections if s.flags & 0xFF not in _ZERO_FILLED]
    symbols, stripped = None, True
    if symtab is not None:
        symbols, stripped = _symbols(blob, symtab, sections, order, wide)
        content: Content = "dynsym" if stripped else "symtab"
        size = int(symtab.nsyms) * (16 if wide else 12)
        regions.append(Region("__LINKEDIT,symbols", int(symtab.symoff), size, content))
        regions.append(
            Region("__LINKEDIT,strings", int(symtab.stroff), int(symtab.strsize), content)
        )
    link_edit = next((s.fileoff for s in segments if _name(s.segname) == "__LINKEDIT"), blob.size)
    regions = [
        replace(r, name="__LINKEDIT") if r.name.startswith("[") and r.offset >= link_edit else r
        for r in tile([*regions, Region(UNKNOWN, int(link_edit), 1)], blob.size)
    ]
    span = sum(int(segment.vmsize) for segment in segments if segment.filesize)
    facts = BinaryFacts(soname, needed, stripped=stripped, mapped_span=span if span < 2**48 else 0)
    return Layout(regions, symbols, facts=facts)


def _commands(commands: Blob, order: str) -> Iterator[tuple[int, Blob]]:
    offset = 0
    while offset < commands.size:
        command = _parse(mach_o.load_command, commands, offset, order)
        yield int(command.cmd), commands.part(offset + 8, command.cmdsize - 8)
        offset += command.cmdsize


def _name(field: bytes) -> str:
    return clean(c_string(bytes(field), 0, 16))


def _region(section: Any) -> Region:
    segment, name = _name(section.segname), _name(section.sectname)
    content: Content = "data"
    if holds_gpu_code(name):
        content = "fatbin"
    elif segment == "__DWARF":
        content = "debug"
    elif section.flags & _HAS_INSTRUCTIONS:
        content = "code"
    return Region(f"{segment},{name}", int(section.offset), int(section.size), content)


def _symbols(
    blob: Blob, symtab: Any, sections: list[Any], order: str, wide: bool
) -> tuple[SymbolTable | None, bool]:
    """The symbols, and whether the file is stripped.

    Mach-O stores no sizes: a symbol runs to the next one. That holds only while the local
    symbols are there, so a stripped file gets no symbol table.
    """
    fields = [("name", "u4"), ("type", "u1"), ("sect", "u1"), ("desc", "u2")]
    dtype = np.dtype([(n, order + t) for n, t in [*fields, ("value", "u8" if wide else "u4")]])
    rows = np.frombuffer(blob.read(symtab.symoff, symtab.nsyms * dtype.itemsize), dtype)
    defined = (rows["type"] & _N_STAB_OR_TYPE == _N_SECT) & (rows["sect"] > 0)
    rows = rows[defined & (rows["sect"] <= len(sections))]
    if np.all(rows["type"] & _N_EXT):
        return None, True
    rows = rows[np.argsort(rows["value"], kind="stable")]
    spans = np.array([(s.addr, s.offset, s.size) for s in sections], np.uint64).astype(np.int64)
    address, offset, size = spans[rows["sect"].astype(np.int64) - 1].T
    values = rows["value"].astype(np.int64)
    ends = np.minimum(np.append(values[1:], np.iinfo(np.int64).max), address + size)
    strings = blob.read(symtab.stroff, symtab.strsize)
    names = rows["name"].astype(np.int64)
    first = np.frombuffer(strings + b"\0", np.uint8)[np.minimum(names, len(strings))]
    sizes = np.where(offset > 0, ends - values, 0)
    return SymbolTable(
        values - address + offset, sizes, names + (first == ord("_")), strings
    ), False
