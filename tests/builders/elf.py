"""Small ELF files, described by their sections and symbols."""

import struct
from dataclasses import dataclass

PROGBITS, SYMTAB, STRTAB, DYNAMIC, NOTE, NOBITS = 1, 2, 3, 6, 7, 8
ALLOC, CODE = 2, 6
OBJECT, FUNCTION, FILE = 1, 2, 4


@dataclass
class Symbol:
    name: str
    section: str = ""
    offset: int = 0
    size: int = 0
    kind: int = FUNCTION


def elf(sections, *, symbols=(), needed=(), bits=64, order="<", machine=62, section_table=True):
    """`sections` maps names to bytes. Addresses equal file offsets."""
    word = "Q" if bits == 64 else "I"

    def pack(layout, *values):
        return struct.pack(order + layout.replace("W", word), *values)

    header_size, segment_size, section_size = (64, 56, 64) if bits == 64 else (52, 32, 40)
    body = bytearray(header_size + 2 * segment_size)
    placed = {}

    def place(name, data, kind=PROGBITS, flags=0, link=0):
        body.extend(bytes(-len(body) % 8))
        placed[name] = (len(placed) + 1, kind, flags, len(body), len(data), link)
        body.extend(b"" if kind == NOBITS else data)

    for name, data in sections.items():
        flags = (
            CODE
            if name.startswith(".text")
            else 0
            if name.startswith((".debug", ".comment"))
            else ALLOC
        )
        kind = NOBITS if name == ".bss" else NOTE if name.startswith(".note") else PROGBITS
        place(name, data, kind, flags)
    if needed:
        strings, offsets = _strings(needed)
        place(".dynstr", strings, STRTAB, ALLOC)
        entries = [*((1, at) for at in offsets), (5, placed[".dynstr"][3]), (0, 0)]
        place(".dynamic", b"".join(pack("WW", *entry) for entry in entries), DYNAMIC, ALLOC)
    mapped = len(body)
    if symbols:
        strings, offsets = _strings(symbol.name for symbol in symbols)
        rows = [bytes(24 if bits == 64 else 16)]
        for symbol, name in zip(symbols, offsets, strict=True):
            index, _, _, start, *_ = placed.get(symbol.section, (0xFFF1, 0, 0, 0))
            place_of, rest = (start + symbol.offset, symbol.size), (symbol.kind, 0, index)
            rows.append(
                pack("IBBHQQ", name, *rest, *place_of)
                if bits == 64
                else pack("IIIBBH", name, *place_of, *rest)
            )
        place(".strtab", strings, STRTAB)
        place(".symtab", b"".join(rows), SYMTAB, link=placed[".strtab"][0])

    table_at = count = names_index = 0
    if section_table:
        strings, offsets = _strings([*placed, ".shstrtab"])
        place(".shstrtab", strings, STRTAB)
        body.extend(bytes(-len(body) % 8))
        table_at, count, names_index = len(body), len(placed) + 1, len(placed)
        many = count >= 0xFF00
        body += pack("IIWWWWIIWW", 0, 0, 0, 0, 0, count * many, names_index * many, 0, 0, 0)
        for name, (_, kind, flags, at, size, link) in zip(offsets, placed.values(), strict=True):
            body += pack("IIWWWWIIWW", name, kind, flags, at, at, size, link, 0, 8, 0)
        if many:
            count, names_index = 0, 0xFFFF

    def segment(kind, at, size):
        if bits == 64:
            return pack("IIQQQQQQ", kind, 5, at, at, at, size, size, 8)
        return pack("8I", kind, at, at, at, size, size, 5, 8)

    ident = b"\x7fELF" + bytes([bits // 32, 1 if order == "<" else 2, 1]) + bytes(9)
    sizes = (header_size, segment_size, 2, section_size, count, names_index)
    header = ident + pack("HHIWWWI6H", 3, machine, 1, 0, header_size, table_at, 0, *sizes)
    header += segment(1, 0, mapped) + (
        segment(2, *placed[".dynamic"][3:5]) if needed else segment(0, 0, 0)
    )
    body[: len(header)] = header
    return bytes(body)


def _strings(names):
    table, offsets = bytearray(1), []
    for name in names:
        offsets.append(len(table))
        table += name.encode() + b"\0"
    return bytes(table), offsets
