"""ELF files: sections, or segments where there are none, and linking facts."""

from dataclasses import replace

from sizetrack.errors import MalformedError
from sizetrack.measure import elf_tables as tables
from sizetrack.measure.blob import Blob, c_string
from sizetrack.measure.elf_tables import Elf
from sizetrack.measure.formats.elf_symbols import read_symbols
from sizetrack.measure.gpu.images import is_device_elf
from sizetrack.measure.gpu.sections import holds_gpu_code
from sizetrack.measure.layout import Content, Layout, Region, tile
from sizetrack.model.report import HEADERS, PADDING, UNKNOWN, BinaryFacts
from sizetrack.text import clean

_CONTENT: dict[str, Content] = {
    ".symtab": "symtab",
    ".strtab": "symtab",
    ".symtab_shndx": "symtab",
    ".dynsym": "dynsym",
    ".dynstr": "dynsym",
    ".eh_frame": "other",
    ".gcc_except_table": "other",
}
_DEBUG = (".debug", ".zdebug", ".rela.debug", ".rel.debug", ".gdb_index", ".stab")
_MAX_DYNAMIC_ENTRIES = 4096


def read(blob: Blob) -> Layout:
    """Its symbols take long, so `with_symbols` adds them as a step of its own."""
    elf = Elf(blob)
    warnings: list[str] = []
    try:
        sections = _sections(elf, warnings)
    except MalformedError as error:
        warnings.append(f"its section table is damaged ({error})")
        sections = {}
    regions = [*_headers(elf, bool(sections)), *(sections.values() or _segments(elf))]
    regions = tile(regions, blob.size, PADDING if sections and not warnings else UNKNOWN)
    if is_device_elf(blob.peek(0, 64)):
        return Layout([replace(r, content="image") for r in regions], warnings=warnings)

    layout = Layout(regions, warnings=warnings)
    try:
        layout = replace(layout, facts=_facts(elf, sections))
    except MalformedError as error:
        warnings.append(f"its linking facts cannot be read ({error})")
    fatbins = [index for index, region in sections.items() if region.content == "fatbin"]
    return replace(layout, fatbin_sections=fatbins if sections else None)


def with_symbols(blob: Blob, layout: Layout) -> Layout:
    if layout.fatbin_sections is None:
        return layout
    try:
        symbols, units = read_symbols(Elf(blob), layout.fatbin_sections)
    except MalformedError as error:
        return replace(layout, warnings=[*layout.warnings, f"its symbols cannot be read ({error})"])
    return replace(layout, symbols=symbols, units=units)


def _headers(elf: Elf, has_sections: bool) -> list[Region]:
    header = elf.header
    return [
        Region(HEADERS, 0, elf.header_size),
        Region(HEADERS, header.e_phoff, header.e_phnum * elf.structs.Elf_Phdr.sizeof()),
        Region(HEADERS, header.e_shoff, elf.sections.nbytes if has_sections else 0),
    ]


def _sections(elf: Elf, warnings: list[str]) -> dict[int, Region]:
    if not len(elf.sections):
        return {}
    names = elf.section_names()
    regions = {}
    for index, (name_at, kind, flags, _, offset, size, *_) in enumerate(elf.sections.tolist()):
        if kind in (tables.SHT_NULL, tables.SHT_NOBITS) or not size:
            continue
        name = clean(c_string(names, name_at, 1024)) or "[unnamed]"
        if offset + size > elf.blob.size:
            warnings.append(f"section {name} runs past the end of the file")
        regions[index] = Region(name, offset, size, _content(name, kind, flags))
    return regions


def _content(name: str, kind: int, flags: int) -> Content:
    if holds_gpu_code(name):
        return "fatbin"
    if name in _CONTENT:
        return _CONTENT[name]
    if not flags & tables.SHF_ALLOC:
        return "debug" if name.startswith(_DEBUG) else "other"
    if flags & tables.SHF_EXECINSTR:
        return "code"
    return "data" if kind == tables.SHT_PROGBITS else "other"


def _segments(elf: Elf) -> list[Region]:
    """Without sections any segment may hold fatbins, so all count as data."""
    regions = []
    headers_end = elf.header.e_phoff + elf.header.e_phnum * elf.structs.Elf_Phdr.sizeof()
    for segment in elf.segments:
        if segment.p_type == "PT_LOAD":
            mode = "".join(
                c for c, bit in zip("rwx", (4, 2, 1), strict=True) if segment.p_flags & bit
            )
            start = segment.p_offset or headers_end
            size = segment.p_offset + segment.p_filesz - start
            regions.append(Region(f"[segment {mode}]", start, size, "data"))
    return regions


def _facts(elf: Elf, sections: dict[int, Region]) -> BinaryFacts:
    by_name = {region.name: region for region in sections.values()}
    compilers: set[str] = set()
    if comment := by_name.get(".comment"):
        text = elf.blob.peek(comment.offset, min(comment.size, 2**20))
        compilers = {clean(line[:200]).strip() for line in text.split(b"\0") if line}
    loads = [segment for segment in elf.segments if segment.p_type == "PT_LOAD"]
    span = max((s.p_vaddr + s.p_memsz for s in loads), default=0) - min(
        (s.p_vaddr for s in loads), default=0
    )
    names = _dynamic_names(elf)
    return BinaryFacts(
        soname=next((name for tag, name in names if tag == "DT_SONAME"), ""),
        needed=[name for tag, name in names if tag == "DT_NEEDED"],
        compilers=sorted(compilers)[:20],
        stripped=".symtab" not in by_name,
        mapped_span=span if span < 2**48 else 0,
    )


def _dynamic_names(elf: Elf) -> list[tuple[str, str]]:
    dynamic = next((s for s in elf.segments if s.p_type == "PT_DYNAMIC"), None)
    if dynamic is None:
        return []
    layout = elf.structs.Elf_Dyn
    size = layout.sizeof()
    table = elf.blob.read(dynamic.p_offset, min(dynamic.p_filesz, size * _MAX_DYNAMIC_ENTRIES))
    entries = []
    for at in range(0, len(table) - size + 1, size):
        entry = layout.parse(table[at : at + size])
        if entry.d_tag == "DT_NULL":
            break
        entries.append((entry.d_tag, entry.d_val))
    address = dict(entries).get("DT_STRTAB", -1)
    for segment in elf.segments:
        if segment.p_type == "PT_LOAD" and 0 <= address - segment.p_vaddr < segment.p_filesz:
            strings = address - segment.p_vaddr + segment.p_offset
            return [
                (tag, clean(c_string(elf.blob.peek(strings + value, 512), 0, 512)))
                for tag, value in entries
                if tag in ("DT_NEEDED", "DT_SONAME")
            ]
    return []
