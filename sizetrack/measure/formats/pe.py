"""Windows PE files. They carry no symbols, so host bytes stay unattributed."""

import pefile

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob, c_string
from sizetrack.measure.gpu.sections import holds_gpu_code
from sizetrack.measure.layout import Content, Layout, Region
from sizetrack.model.report import HEADERS, BinaryFacts
from sizetrack.text import clean

_HEADER_BYTES = 2**16
_SECTION_HEADER_BYTES = 40
_IMPORT_DIRECTORY, _CERTIFICATE_DIRECTORY = 1, 4
_IMPORT_BYTES, _SYMBOL_BYTES = 20, 18
_EXECUTABLE = 0x20000000


def read(blob: Blob) -> Layout:
    # pefile wants the whole file in memory, so it is given the headers alone.
    head = blob.peek(0, _HEADER_BYTES)
    try:
        pe = pefile.PE(data=head, fast_load=True)
        sections = _section_headers(pe, head)
    except (pefile.PEFormatError, AttributeError, IndexError) as error:
        raise MalformedError(f"its PE headers are damaged: {error}") from error
    header, optional = pe.FILE_HEADER, pe.OPTIONAL_HEADER
    strings_at = header.PointerToSymbolTable + header.NumberOfSymbols * _SYMBOL_BYTES
    strings = blob.peek(strings_at, _HEADER_BYTES) if header.PointerToSymbolTable else b""

    regions = [Region(HEADERS, 0, optional.SizeOfHeaders)]
    warnings = []
    for section in sections:
        raw = section.Name.rstrip(b"\0")
        if raw.startswith(b"/") and raw[1:].isdigit():
            raw = c_string(strings, int(raw[1:]), 256)
        name = clean(raw) or "[unnamed]"
        content = _content(name, section.Characteristics)
        regions.append(Region(name, section.PointerToRawData, section.SizeOfRawData, content))
        if regions[-1].end > blob.size:
            warnings.append(f"section {name} runs past the end of the file")
    if strings:
        size = strings_at - header.PointerToSymbolTable + int.from_bytes(strings[:4], "little")
        regions.append(Region("[symbols]", header.PointerToSymbolTable, size, "symtab"))
    directories = dict(enumerate(optional.DATA_DIRECTORY))
    if signature := directories.get(_CERTIFICATE_DIRECTORY):
        regions.append(Region("[signature]", signature.VirtualAddress, signature.Size))

    imports = directories.get(_IMPORT_DIRECTORY)
    facts = BinaryFacts(
        needed=_needed(blob, sections, imports.VirtualAddress) if imports else [],
        compilers=[f"linker {optional.MajorLinkerVersion}.{optional.MinorLinkerVersion}"],
        stripped=not header.NumberOfSymbols,
        mapped_span=optional.SizeOfImage,
    )
    return Layout(regions, facts=facts, warnings=warnings)


def _section_headers(pe: pefile.PE, head: bytes) -> list[pefile.Structure]:
    """`pe.sections` stops at the first section that lies beyond the bytes pefile was given."""
    first = pe.OPTIONAL_HEADER.get_file_offset() + pe.FILE_HEADER.SizeOfOptionalHeader
    sections = []
    for index in range(pe.FILE_HEADER.NumberOfSections):
        at = first + index * _SECTION_HEADER_BYTES
        section = pefile.Structure(pefile.PE.__IMAGE_SECTION_HEADER_format__)
        section.__unpack__(head[at : at + _SECTION_HEADER_BYTES])
        sections.append(section)
    return sections


def _content(name: str, characteristics: int) -> Content:
    if holds_gpu_code(name):
        return "fatbin"
    if name.startswith(".debug"):
        return "debug"
    return "code" if characteristics & _EXECUTABLE else "data"


def _needed(blob: Blob, sections: list[pefile.Structure], imports_address: int) -> list[str]:
    def at_address(address: int, size: int) -> bytes:
        for section in sections:
            if 0 <= address - section.VirtualAddress < section.SizeOfRawData:
                return blob.peek(address - section.VirtualAddress + section.PointerToRawData, size)
        return b""

    table = at_address(imports_address, 512 * _IMPORT_BYTES)
    needed = []
    for at in range(0, len(table), _IMPORT_BYTES):
        name = at_address(int.from_bytes(table[at + 12 : at + 16], "little"), 256)
        if not name:
            break
        needed.append(clean(c_string(name, 0, 256)))
    return needed
