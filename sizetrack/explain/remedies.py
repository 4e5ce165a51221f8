"""Ways to shrink a build. Each function in `REMEDIES` finds one kind in a report."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from sizetrack.archs import Arch
from sizetrack.explain import gpus
from sizetrack.explain.pairing.files import MIN_COPY_BYTES
from sizetrack.measure.report import BARE, OWN, Binary, Cell, File, Kernel, Report, is_library
from sizetrack.sizes import format_size
from sizetrack.text import count_of, join_words, natural_key, shorten

# Sizes after compression, as shares of the size before; docs/figures.md has their measurement.
_LZ4_SHARE, _ZSTD_SHARE, _DEFLATED_HOST_SHARE, _DEFLATED_FATBIN_SHARE = 0.25, 0.12, 0.25, 0.7
_STRIP_COMMANDS = {
    "elf": "Run strip --strip-unneeded before patchelf, or link with -s.",
    "macho": "Run strip -x before signing, or link with -Wl,-x,-S.",
    "ar": "Run strip --strip-debug.",
}


class Share(Struct, frozen=True):
    """The part of a saving that one means controls."""

    means: str  # arch_list, nvprune or bundled
    download_saving: int
    installed_saving: int


class Remedy(Struct, frozen=True):
    kind: str
    subject: str
    download_saving: int
    installed_saving: int
    text: str
    how: str = ""
    catch: str = ""
    estimate: bool = False  # the saving is modelled, not read from the build's bytes
    shares: list[Share] = []


def cells_of(report: Report) -> Iterator[tuple[Binary, Cell]]:
    return ((binary, cell) for binary in report.binaries for cell in binary.cells)


def savings(rows: Iterable[Cell | File]) -> tuple[int, int]:
    rows = list(rows)
    return sum(row.download_bytes for row in rows), sum(row.bytes for row in rows)


def arch_shares(report: Report, archs: set[str]) -> list[Share]:
    by_means = defaultdict(list)
    for binary, cell in cells_of(report):
        if cell.role == "gpu" and cell.arch in archs:
            linked = "arch_list" if cell.component == OWN else "nvprune"
            by_means["bundled" if binary.facts.bundled else linked].append(cell)
    return [Share(means, *savings(cells)) for means, cells in sorted(by_means.items())]


def describe_shares(shares: list[Share]) -> str:
    endings = {
        "arch_list": "the project's own code, which its arch list controls",
        "nvprune": "linked-in libraries, which only nvprune removes",
        "bundled": "bundled shared libraries, which keep their archs unless rebuilt",
    }
    if len(shares) == 1:
        return f"All of it is in {endings[shares[0].means]}."
    parts = (f"{format_size(share.installed_saving)} in {endings[share.means]}" for share in shares)
    return f"Installed, that is {'; '.join(parts)}."


def _drop_archs(report: Report) -> Iterator[Remedy]:
    ptx = {arch for arch in report.gpu_archs if Arch.of(arch).is_ptx}
    choices = [{arch} for arch in report.gpu_archs - ptx]
    if ptx:
        choices.append(ptx)
    for archs in choices:
        shares = arch_shares(report, archs)
        names = join_words(sorted(archs, key=natural_key))
        if archs is ptx:
            own = "Remove +PTX from the arch list (-gencode ...,code=compute_XX)."
        elif names.startswith("gfx"):
            own = f"Remove {names} from the arch list (--offload-arch)."
        else:
            own = f"Remove {names} from the arch list (-gencode, CMAKE_CUDA_ARCHITECTURES)."
        steps = {
            "arch_list": own,
            "nvprune": "Run nvprune on the vendor's static libraries before linking.",
            "bundled": "Rebuild the bundled libraries without it.",
        }
        yield Remedy(
            "drop_ptx" if archs is ptx else "drop_arch",
            "" if archs is ptx else names,
            sum(share.download_saving for share in shares),
            sum(share.installed_saving for share in shares),
            f"Drop {f'PTX ({names})' if archs is ptx else names}. {describe_shares(shares)}",
            how=" ".join(steps[share.means] for share in shares),
            catch=gpus.describe(gpus.losses(report, archs), archs),
            shares=shares,
        )


def _unlink_libraries(report: Report) -> Iterator[Remedy]:
    libraries = defaultdict(list)
    for binary, cell in cells_of(report):
        if is_library(cell.component):
            libraries[cell.component].append((binary, cell))
    for name, found in libraries.items():
        bundled = all(binary.facts.bundled for binary, _ in found)
        download, installed = savings(cell for _, cell in found)
        if installed > report.installed_bytes * 0.95:
            continue  # the build is that library
        yield Remedy(
            "unlink_library",
            name,
            download,
            installed,
            f"Stop bundling {name}." if bundled else f"Link {name} dynamically.",
            how="Exclude it (auditwheel repair --exclude) and declare its package as a dependency."
            if bundled
            else "Link its shared library instead of the static one, and declare a dependency.",
            catch="The bytes move to a dependency: users still download them, but only once.",
            estimate=not bundled,  # host code without a telling name is not counted
        )


def _prune_libraries(report: Report) -> Iterator[Remedy]:
    libraries = defaultdict(list)
    for binary, cell in cells_of(report):
        if cell.role == "gpu" and is_library(cell.component) and not binary.facts.bundled:
            libraries[cell.component].append(cell)
    for name, cells in libraries.items():
        archs = {cell.arch for cell in cells}
        spare: set[str] = set()
        for arch in sorted(archs - report.own_archs, key=natural_key, reverse=True):
            if all(
                loss.outcome == "fallback" for loss in gpus.losses(report, spare | {arch}, name)
            ):
                spare.add(arch)
        if spare and spare != archs:
            kept = sorted(archs - spare, key=natural_key)
            flags = " ".join(f"-gencode arch=compute_{a.partition('_')[2]},code={a}" for a in kept)
            yield Remedy(
                "prune_library",
                name,
                *savings(cell for cell in cells if cell.arch in spare),
                f"Prune {join_words(sorted(spare, key=natural_key))} from linked-in {name}: "
                "the project's own code is not built for that.",
                how=f"nvprune {flags} LIBRARY.a -o PRUNED.a",
                catch=gpus.describe(gpus.losses(report, spare, name), spare),
            )


def _own_cuda_cells(binaries: Iterable[Binary]) -> list[Cell]:
    return [
        cell
        for binary in binaries
        for cell in binary.cells
        if cell.component == OWN and cell.arch.startswith(("sm_", "compute_"))
    ]


def _compress_fatbins(report: Report) -> Iterator[Remedy]:
    if plain := sum(cell.uncompressed_bytes for cell in _own_cuda_cells(report.binaries)):
        saving = round(plain * (1 - _LZ4_SHARE))
        yield Remedy(
            "compress_fatbins",
            "",
            saving if report.archive == BARE else 0,
            saving,
            f"Compress the {format_size(plain)} of the project's GPU code that is stored plain.",
            how="Pass -Xfatbin -compress-all to nvcc.",
            catch="The download barely changes: the archive already compresses these bytes.",
            estimate=True,
        )
    cells = _own_cuda_cells(b for b in report.binaries if "zstd" not in b.facts.fatbin_codecs)
    download, installed = savings(cells)
    after = round(sum(cell.expanded_bytes for cell in cells) * _ZSTD_SHARE)
    if after < installed:
        yield Remedy(
            "compress_for_size",
            "",
            max(download - after, 0),
            installed - after,
            "Compress the project's GPU code with zstd.",
            how="Pass --compress-mode=size -Xfatbin -compress-all to nvcc 12.8 or later.",
            catch="It needs that toolkit, and users need a driver for CUDA 12.4 or later.",
            estimate=True,
        )


def _instantiate_once(report: Report) -> Iterator[Remedy]:
    repeated: list[Kernel] = [
        kernel
        for binary in report.binaries
        for kernel in (binary.detail.kernels if binary.detail else ())
        if kernel.wasted_bytes and kernel.component == OWN
    ]
    families: dict[str, int] = defaultdict(int)
    for kernel in repeated:
        families[kernel.family] += kernel.wasted_bytes
    if families:
        worst = max(families, key=families.__getitem__)
        yield Remedy(
            "instantiate_once",
            "",
            sum(kernel.wasted_download_bytes for kernel in repeated),
            sum(families.values()),
            f"Compile {count_of(len(repeated), 'kernel')} once instead of in several source "
            f"files. The worst family is {shorten(worst, 100)} ({format_size(families[worst])}).",
            how="Instantiate each in one source file, and launch it through a function.",
            catch="It takes a change to the code for each family.",
            estimate=True,
        )


def strippable(binary: Binary) -> list[Cell]:
    """A static library needs its symbols to be linked."""
    roles = ("debug",) if binary.format == "ar" else ("debug", "symtab")
    return [cell for cell in binary.cells if cell.role in roles]


def _strip(report: Report) -> Iterator[Remedy]:
    if binaries := [binary for binary in report.binaries if strippable(binary)]:
        what = (
            binaries[0].name
            if len(binaries) == 1
            else count_of(len(binaries), "binary", "binaries")
        )
        yield Remedy(
            "strip",
            "",
            *savings(cell for binary in binaries for cell in strippable(binary)),
            f"Strip debug information and symbol tables from {what}.",
            how=_STRIP_COMMANDS.get(binaries[0].format, "Run strip, or link with -s."),
            catch="Backtraces lose their names, unless the symbols are kept in a separate file.",
        )


def _remove_duplicates(report: Report) -> Iterator[Remedy]:
    same = defaultdict(list)
    for file in (*report.binaries, *(report.files or ())):
        if file.bytes >= MIN_COPY_BYTES:
            same[file.digest].append(file)
    if copies := [copy for files in same.values() for copy in files[1:]]:
        largest = max(copies, key=lambda file: file.bytes)
        yield Remedy(
            "remove_duplicates",
            "",
            *savings(copies),
            f"Remove {count_of(len(copies), 'identical copy', 'identical copies')}; the largest, "
            f"{largest.path}, repeats {same[largest.digest][0].path}.",
            how="Ship each library once, under its soname: a wheel stores symlinks as copies."
            if isinstance(largest, Binary)
            else "Ship each of these files once.",
            catch="Whatever opens or links a removed name must use the one that stays.",
        )


def _deflate(report: Report) -> Iterator[Remedy]:
    stored = [file for file in (*report.binaries, *(report.files or ())) if file.stored]
    _, total = savings(stored)
    if report.archive != BARE and total > report.download_bytes * 0.1:
        packed = sum(
            cell.bytes - cell.uncompressed_bytes
            for binary, cell in cells_of(report)
            if binary.stored and cell.role == "gpu"
        )
        after = packed * _DEFLATED_FATBIN_SHARE + (total - packed) * _DEFLATED_HOST_SHARE
        yield Remedy(
            "deflate_archive",
            "",
            total - round(after),
            0,
            f"Compress the {format_size(total)} that the archive stores without compression.",
            how="Repack it with deflate (wheel unpack, then wheel pack; or zip -9).",
            catch="Packing takes longer, and the file's hash changes.",
            estimate=True,
        )


REMEDIES: list[Callable[[Report], Iterator[Remedy]]] = [
    _drop_archs,
    _unlink_libraries,
    _prune_libraries,
    _compress_fatbins,
    _instantiate_once,
    _strip,
    _remove_duplicates,
    _deflate,
]
