"""Host symbols of an ELF file, and the source file behind each of its fatbins."""

import numpy as np

from sizetrack.measure import elf_tables as tables
from sizetrack.measure.blob import c_string
from sizetrack.measure.curve import Ints
from sizetrack.measure.elf_tables import Elf, Table
from sizetrack.measure.layout import SymbolTable
from sizetrack.model.names import unit_name
from sizetrack.text import clean


def read_symbols(elf: Elf, fatbin_sections: list[int]) -> tuple[SymbolTable | None, dict[int, str]]:
    index = elf.find(tables.SHT_SYMTAB) or elf.find(tables.SHT_DYNSYM)
    if not index:
        return None, {}
    rows, strings = elf.symbols(index)
    sections = elf.sections
    homes = _section_indexes(elf, rows)
    offsets = rows["value"].astype(np.int64) + sections["offset"].astype(np.int64)[homes]
    if elf.header.e_type != "ET_REL":
        offsets -= sections["addr"].astype(np.int64)[homes]
    kinds = rows["info"] & 0xF
    placed = (homes > 0) & (sections["type"][homes] != tables.SHT_NOBITS)
    in_fatbin = np.isin(homes, fatbin_sections)
    host = placed & ~in_fatbin & ((kinds == tables.STT_FUNC) | (kinds == tables.STT_OBJECT))
    table = SymbolTable(
        offsets[host],
        rows["size"][host].astype(np.int64),
        rows["name"][host].astype(np.int64),
        strings,
    )

    # A local symbol belongs to the last STT_FILE symbol before it.
    files = np.flatnonzero(kinds == tables.STT_FILE)
    marks = np.flatnonzero(in_fatbin & (rows["info"] >> 4 == 0) & (rows["name"] != 0))
    units: dict[int, str] = {}
    for mark, before in zip(marks, np.searchsorted(files, marks), strict=True):
        if before and (source := c_string(strings, int(rows["name"][files[before - 1]]), 1024)):
            units.setdefault(int(offsets[mark]), unit_name(clean(source)))
    return table, units


def _section_indexes(elf: Elf, rows: Table) -> Ints:
    """The section of each symbol; 0 where it has none."""
    indexes = rows["shndx"].astype(np.int64)
    escaped = indexes == tables.SHN_XINDEX
    indexes[indexes >= tables.SHN_LORESERVE] = 0
    if escaped.any() and (extension := elf.find(tables.SHT_SYMTAB_SHNDX)):
        data = elf.content(extension)
        if len(data) == 4 * len(rows):
            indexes[escaped] = np.frombuffer(data, "<u4" if elf.little else ">u4")[escaped]
    indexes[indexes >= len(elf.sections)] = 0
    return indexes
