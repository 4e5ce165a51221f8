"""The host's side of a binary: debug information, symbols, empty space and compiler settings."""

from collections import Counter
from collections.abc import Iterator

from sizetrack.advice.options import Anatomy, Harm, Option, Remedy, Suggestion
from sizetrack.advice.portions import Portion, removing, saving_of
from sizetrack.advice.toolchains import optimising, stripping
from sizetrack.model.generators import uses_pybind11
from sizetrack.model.report import EMPTY_SHARE, Binary, is_library
from sizetrack.sizes import format_size
from sizetrack.text import count_of

_MUCH = 0.2
_LITTLE_HELP = 0.05
# Segments start on page boundaries, so this much stays. Far more than that is worth a remedy.
_USUAL_PADDING, _MUCH_PADDING = 6 * 2**10, 2**16


def strip(build: Anatomy) -> Iterator[Option]:
    """A vendor's GPU libraries may be passed on only as they are."""
    binaries = [
        binary
        for binary in build.report.binaries
        if _strippable(build, binary)
        and not (binary.gpu_archs and build.ownership.is_bundled(binary))
    ]
    if binaries:
        ways: Counter[str] = Counter()
        for binary in binaries:
            size = sum(portion.sizes.installed for portion in _strippable(build, binary))
            ways[stripping(binary, build.backend)] += size
        how = "\n".join(
            way for way, size in ways.most_common() if size >= ways.total() * _LITTLE_HELP
        )
        catch = "Backtraces lose their names, unless the symbols are kept in a separate file."
        if "auditwheel" in how:
            catch += " Use a current auditwheel: an old one's --strip can break a library."
        yield Option(
            "strip",
            "",
            removing(portion for binary in binaries for portion in _strippable(build, binary)),
            Harm.TO_DEVELOPERS,
            f"Strip debug information and symbol tables from {_named(binaries)}.",
            how,
            catch,
        )


def split_by_processor(build: Anatomy) -> Iterator[Option]:
    """The saving is that of the larger wheel."""
    universal = {
        binary.path: (binary, sizes)
        for binary in build.report.binaries
        if len(sizes := [s for name, s in binary.slices.items() if is_library(name)]) > 1
    }
    if universal:
        effect: dict[Portion, tuple[float, float]] = {}
        for binary, sizes in universal.values():
            largest = max(sizes, key=lambda size: size.bytes)
            left = (
                largest.bytes / binary.bytes,
                largest.download_bytes / max(binary.download_bytes, 1),
            )
            effect |= {p: left for p in build.portions_in(binary) if p.role != "header"}
        yield Option(
            "split_by_processor",
            "",
            effect,
            Harm.WORK,
            "Publish one wheel for each CPU, instead of one universal2 wheel for both.",
            "Build with --target aarch64-apple-darwin, and again with --target x86_64-apple-darwin."
            if build.backend == "maturin"
            else 'In pyproject.toml:\n[tool.cibuildwheel.macos]\narchs = ["x86_64", "arm64"]',
            "Whoever bundles a universal app must join the two, with delocate-merge.",
        )


def try_optimising(build: Anatomy) -> Iterator[Suggestion]:
    """For each toolchain whose machine code is much of the build, once that is stripped."""
    ways: Counter[str] = Counter()
    for binary in build.own_binaries:
        host = (each for each in build.portions_in(binary) if each.role == "host")
        ways[optimising(binary, build.backend)] += sum(each.sizes.installed for each in host)
    whole = sum(p.sizes.installed for p in build.portions if p.role not in ("debug", "symtab"))
    for how, size in ways.most_common():
        if how and size >= whole * _MUCH:
            yield Suggestion(
                "optimise_for_size",
                f"Optimise {format_size(size)} of host code and data for size, at link time.",
                how,
                "Builds take longer, and the code may run slower: measure both."
                + (" Mark what other binaries call as visible." if "visibility" in how else ""),
            )


def try_nanobind(build: Anatomy) -> Iterator[Suggestion]:
    bound = [binary for binary in build.own_binaries if uses_pybind11(binary)]
    host = (p.sizes.installed for b in bound for p in build.portions_in(b) if p.role == "host")
    if bound and sum(host) >= build.report.installed_bytes * _MUCH:
        yield Suggestion(
            "lighter_bindings",
            f"Port the pybind11 bindings of {_named(bound)} to nanobind, whose code is smaller.",
            "In CMakeLists.txt, in place of pybind11_add_module:\nnanobind_add_module(...)",
            "The binding code must be edited. It is a port, and not a setting.",
        )


def remove_padding(build: Anatomy) -> Iterator[Option]:
    padded = [portion for portion in build.portions if _is_wasted_space(portion)]
    for is_bundled in (False, True):
        found = {
            p: p.binary for p in padded if p.binary and bool(p.binary.facts.bundled) == is_bundled
        }
        if not found:
            continue
        how = "Run patchelf at most once for each file: every run leaves dead space. "
        if is_bundled:
            how += "Repair the wheel once, from libraries that were not patched before."
        else:
            how += "Set the rpath when linking, and link with -Wl,-z,max-page-size=4096."
        what = _named(list(found.values())) + (" (bundled)" if is_bundled else "")
        yield Option(
            "remove_padding",
            "bundled" if is_bundled else "",
            {portion: (_USUAL_PADDING / portion.sizes.installed,) * 2 for portion in found},
            Harm.UNPLANNED if is_bundled else Harm.WORK,
            f"Remove the empty space between the sections of {what}.",
            how,
            "auditwheel's own run of patchelf leaves some of it again."
            if is_bundled
            else "On aarch64, pages can be 64 KiB: keep that page size there.",
            estimate=True,
        )


def will_not_help(build: Anatomy) -> Iterator[Remedy]:
    """Of the largest binary that the project links."""
    if (binary := max(build.own_binaries, key=lambda binary: binary.bytes, default=None)) is None:
        return
    gpu = sum(cell.bytes for cell in binary.cells if cell.role == "gpu") / binary.bytes
    saving = saving_of(removing(_strippable(build, binary)))
    if saving.installed < binary.bytes * _LITTLE_HELP:
        saves = "nothing: it is stripped already"
        if saving.installed:
            saves = f"only {saving.installed / binary.bytes:.1%} ({format_size(saving.installed)})"
            saves += f": {gpu:.0%} of it is GPU code" if gpu > 0.5 else ""
        text = f"Stripping {binary.name} saves {saves}."
        yield Remedy("strip", binary.path, saving.download, saving.installed, text)
    if gpu > 0.5:
        code = sum(size.bytes for name, size in binary.sections.items() if name.endswith("text"))
        text = (
            f"-Os and -Oz shrink host machine code only, which is {code / binary.bytes:.1%} "
            f"({format_size(code)}) of {binary.name}."
        )
        yield Remedy("optimise_host_code", binary.path, 0, 0, text)


def _strippable(build: Anatomy, binary: Binary) -> list[Portion]:
    """A static library needs its symbols to be linked."""
    roles = ("debug",) if binary.format == "ar" else ("debug", "symtab")
    return [portion for portion in build.portions_in(binary) if portion.role in roles]


def _is_wasted_space(portion: Portion) -> bool:
    size = portion.sizes
    packed = size.download
    if portion.file.stored:  # at most what the whole file would deflate to, if that was tried
        packed = portion.file.deflated_bytes or packed
    is_empty = packed < size.installed * EMPTY_SHARE
    is_elf = portion.binary is not None and portion.binary.format == "elf"
    return portion.role == "padding" and is_elf and size.installed >= _MUCH_PADDING and is_empty


def _named(binaries: list[Binary]) -> str:
    return binaries[0].name if len(binaries) == 1 else count_of(len(binaries), "binary", "binaries")
