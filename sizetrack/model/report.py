"""The report: everything measured in one build. These classes are the JSON document.

Every byte of a binary lies in exactly one section and in exactly one cell. `archs` and
`components` are the cells summed in two directions.
"""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from sizetrack.text import natural_key, package_of

FORMAT = 1
# Raise this when the same file would be split differently, so that it never looks like a jump.
ANALYSER = "3"

OWN = "[own]"
HOST = "[host]"
UNKNOWN = "[unknown]"
OVERHEAD = "[gpu overhead]"
HEADERS = "[headers]"
PADDING = "[padding]"
UNNAMED_UNIT = "[unnamed]"
OTHER_NAMESPACES = "[other]"
CUDA_SECTION = ".nv_fatbin"
RELOCATABLE_SECTION = "__nv_rel"  # how `__nv_relfatbin` starts; PE cuts the name short
CONCAT = "concat"  # the codec of images that `nvcc --concat` compressed together
BARE = "none"  # the `archive` of a report on a bare binary
FOLDER, IMAGE = "folder", "image"  # likewise, on a folder and on a container image
# A binary with less of the GPU code than this holds a profiler's or a runtime's helpers, whose
# archs say nothing about the GPUs that the build supports.
TRACE_SHARE = 0.001
# Padding that deflates to less than this is empty. Otherwise it holds appended data.
EMPTY_SHARE = 0.2

# Far above any build, and low enough that sums of such numbers stay within 64 bits.
Count = Annotated[int, Meta(ge=0, le=2**50)]
Name = Annotated[str, Meta(max_length=65_536)]
Label = Annotated[str, Meta(max_length=255)]
Role = Literal["gpu", "overhead", "host", "debug", "symtab", "dynsym"]


class Size(Struct, frozen=True):
    bytes: Count
    download_bytes: Count


class ArchSize(Size, frozen=True):
    expanded_bytes: Count
    images: Count


class ComponentSize(Size, frozen=True):
    gpu_bytes: Count


class Cell(Struct, frozen=True):
    """The bytes of one component on one arch. Host bytes are split further by role."""

    role: Role
    arch: Label
    component: Label
    bytes: Count
    download_bytes: Count
    expanded_bytes: Count = 0
    images: Count = 0
    uncompressed_bytes: Count = 0  # the part of `bytes` that the fatbin stores as it is
    debug_bytes: Count = 0  # the part of `expanded_bytes` that is debug information


class StoredImage(Struct, frozen=True, gc=False, omit_defaults=True):
    """One source file, compiled for one arch. The last three sizes are expanded bytes."""

    arch: Label
    codec: Label
    bytes: Count
    download_bytes: Count
    expanded_bytes: Count
    kernel_bytes: Count = 0
    debug_bytes: Count = 0
    is_empty: bool = False  # each of its kernels returns or traps at once


class Fatbin(Struct, frozen=True, omit_defaults=True):
    """The images from which the driver picks one; likewise a ROCm bundle or a bare cubin."""

    unit: Name
    component: Label
    images: list[StoredImage]
    kernels: list[Count] = []  # indexes into the binary's kernels
    relocatable: bool = False  # input for a later device link, left by `-rdc`
    loose: bool = False  # a bare image, which the program picks and loads by itself
    section: Name = CUDA_SECTION


class Unit(Struct, frozen=True):
    """The GPU code of one source file."""

    name: Name
    component: Label
    bytes: Count
    download_bytes: Count
    expanded_bytes: Count
    archs: dict[Label, Count]


class Kernel(Struct, frozen=True, gc=False, omit_defaults=True):
    """One kernel, all copies together.

    `archs` holds its exact expanded code size. `bytes` is its share of the images that hold it.
    """

    name: Name
    family: Name
    component: Label
    bytes: Count
    archs: dict[Label, Count]
    copies: Count = 1
    wasted_bytes: Count = 0
    wasted_download_bytes: Count = 0


class Symbol(Struct, frozen=True, gc=False):
    name: Name
    component: Label
    bytes: Count


class Namespace(Symbol, frozen=True, gc=False, omit_defaults=True):
    """Host bytes under one name: a C++ namespace, a C prefix, a Rust crate or a Go module."""

    language: Label = ""  # rust or go; empty for C and C++


class Trace(Struct, frozen=True, gc=False):
    """A name in the strings of a stripped binary, and how often it occurs."""

    name: Name
    kind: Label  # library, generator, rust or c++; empty for a folder of vendored sources
    count: Count


class Trial(Struct, frozen=True):
    """What a binary's own images of one codec would weigh after a change.

    The sizes are scaled up from a sample of them that was really changed. `no_debug` is of those
    images only that have debug information.
    """

    change: Label  # lz4, zstd, zstd_size, concat, bundle or no_debug
    codec: Label  # of the images now
    bytes: Count
    download_bytes: Count


class Detail(Struct, frozen=True):
    """The long lists of a binary. A symbol or namespace up to its cut-off may be unlisted."""

    units: list[Unit] = []
    kernels: list[Kernel] = []
    symbols: list[Symbol] = []
    symbol_cutoff: Count = 0
    namespaces: list[Namespace] = []
    namespace_cutoff: Count = 0
    fatbins: list[Fatbin] | None = None  # None from analyser 1
    traces: list[Trace] | None = None  # None where they were not looked for
    trials: list[Trial] = []


class BinaryFacts(Struct, frozen=True):
    soname: Name = ""
    needed: list[Name] = []
    compilers: list[Name] = []
    cuda_versions: list[Label] = []
    fatbin_codecs: list[Label] = []
    stripped: bool = True
    mapped_span: Count = 0
    bundled: Label = ""  # the library that this whole file is a copy of
    # Both are equal for copies that differ only in how they are linked.
    code_digest: Label = ""
    data_digest: Label = ""


class _Packable(Struct, frozen=True, kw_only=True):
    deflated_bytes: Count | None = None  # by a trial, of a file that is stored plain


class File(_Packable, frozen=True, omit_defaults=True):
    path: Name
    bytes: Count
    download_bytes: Count
    digest: Label  # equal for equal content; see `digests`
    stored: bool  # kept in the archive without compression


class Binary(File, frozen=True, omit_defaults=False):
    format: Label
    sections: dict[Name, Size]
    archs: dict[Label, ArchSize]
    components: dict[Label, ComponentSize]
    cells: list[Cell]
    slices: dict[Label, Size] = {}
    facts: BinaryFacts = field(default_factory=BinaryFacts)
    detail: Detail | None = None  # None once thinned

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def gpu_archs(self) -> set[str]:
        return {cell.arch for cell in self.cells if cell.role == "gpu"}

    @property
    def fatbins(self) -> list[Fatbin] | None:
        """None once thinned, and from analyser 1."""
        return self.detail.fatbins if self.detail else None

    @property
    def padding(self) -> list[Size]:
        """A universal file or an archive has some in each of its parts."""
        return [size for name, size in self.sections.items() if name.endswith(PADDING)]

    @property
    def partly_named(self) -> set[str]:
        """The linked-in libraries whose bytes are only "at least" so many, for want of symbols."""
        names = self.components.keys() - {self.facts.bundled} if self.facts.stripped else ()
        return set(filter(is_library, names))


class BuildFacts(Struct, frozen=True):
    name: Label = ""
    version: Label = ""
    commit: Label = ""
    cuda: Label = ""
    hip: Label = ""
    cpu_only: bool = False  # its version file says that it has no accelerator
    dependencies: list[Name] = []
    generator: Label = ""  # the build backend, as a wheel names it
    imported: list[Name] | None = None  # the tests, docs and examples that its other modules import


class Report(Struct, frozen=True):
    """`download_bytes` is binaries + folders + `overhead_bytes`, the archive's own headers."""

    format: int
    analyser: Label
    filename: Label
    sha256: Annotated[str, Meta(pattern=r"^[0-9a-f]{64}$", max_length=64)]
    archive: Label  # zip, conda, tar.bz2, ...
    solid: bool  # one compressed stream, so download bytes inside it are coarse
    download_bytes: Count
    installed_bytes: Count
    overhead_bytes: Count
    warnings: list[Name]
    facts: BuildFacts
    binaries: list[Binary]
    folders: dict[Name, Size]  # the files that are not binaries, rolled up
    files: list[File] | None = None  # the same files, one by one; None once thinned
    has_trials: bool = False  # without them, nothing is known of what compression would save

    @property
    def package(self) -> str:
        return package_of(self.facts.name or self.filename.partition("-")[0])

    @property
    def members(self) -> list[File]:
        """The binaries, and the other files unless it is thinned."""
        return [*self.binaries, *(self.files or ())]

    @property
    def gpu_archs(self) -> set[str]:
        return {arch for binary in self.binaries for arch in binary.gpu_archs}

    @property
    def own_archs(self) -> set[str]:
        """The archs of the project's own GPU code; if it has none, of all GPU code.

        This is presence only. `gpus.coverage` says which GPUs can run the build.
        """
        own = [
            [c for c in b.cells if c.role == "gpu" and c.component == OWN] for b in self.binaries
        ]
        floor = sum(cell.bytes for cells in own for cell in cells) * TRACE_SHARE
        main = (cells for cells in own if sum(cell.bytes for cell in cells) >= floor)
        return {cell.arch for cells in main for cell in cells} or self.gpu_archs

    @property
    def has_detail(self) -> bool:
        return self.files is not None and all(b.detail is not None for b in self.binaries)


def is_library(component: str) -> bool:
    return not component.startswith("[")


def sum_archs(cells: Iterable[Cell]) -> dict[str, ArchSize]:
    rows: dict[str, ArchSize] = {}
    for cell in sorted(cells, key=lambda c: (c.role != "gpu", natural_key(c.arch))):
        row = rows.get(cell.arch, ArchSize(0, 0, 0, 0))
        rows[cell.arch] = ArchSize(
            row.bytes + cell.bytes,
            row.download_bytes + cell.download_bytes,
            row.expanded_bytes + cell.expanded_bytes,
            row.images + cell.images,
        )
    return rows


def sum_components(cells: Iterable[Cell]) -> dict[str, ComponentSize]:
    rows: dict[str, ComponentSize] = {}
    for cell in cells:
        row = rows.get(cell.component, ComponentSize(0, 0, 0))
        rows[cell.component] = ComponentSize(
            row.bytes + cell.bytes,
            row.download_bytes + cell.download_bytes,
            row.gpu_bytes + (cell.bytes if cell.role == "gpu" else 0),
        )
    return dict(sorted(rows.items(), key=lambda item: (-item[1].bytes, item[0])))


def sum_sizes(rows: Iterable[tuple[str, Size | File | Cell]]) -> dict[str, Size]:
    """Add up the rows that share a name, largest first."""
    sums: dict[str, list[int]] = {}
    for name, row in rows:
        total = sums.setdefault(name, [0, 0])
        total[0] += row.bytes
        total[1] += row.download_bytes
    ordered = sorted(sums.items(), key=lambda item: (-item[1][0], item[0]))
    return {name: Size(*total) for name, total in ordered}
