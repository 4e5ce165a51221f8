"""What `sizetrack slim` would give, worked out from a report."""

import shlex
from collections.abc import Collection

from msgspec import Struct

from sizetrack.model.archs import Arch, in_order, pick
from sizetrack.model.gpus.keeping import SLIMMED_SECTIONS, Keeping
from sizetrack.model.quantities import Sizes
from sizetrack.model.report import BARE, CONCAT, FOLDER, Binary, Fatbin, Report
from sizetrack.sizes import format_size


class WithoutRebuild(Struct, frozen=True):
    download_saving: int
    installed_saving: int
    download_bytes: int
    installed_bytes: int
    largest_binary_bytes: int
    text: str
    command: str


def without_rebuild(report: Report, names: Collection[str]) -> WithoutRebuild | None:
    """None where the command would refuse, or the report cannot tell."""
    keeping = Keeping.of(names)
    fatbins = {binary.path: _slimmed_in(binary) for binary in report.binaries}
    present = {Arch.of(i.arch) for each in fatbins.values() for f in each for i in f.images}
    is_served = all(
        arch.is_ptx or (arch.kind and pick(present, arch.gpu)) for arch in keeping.archs
    )
    if not (present and is_served and report.archive in ("zip", BARE, FOLDER)):
        return None
    saved = {
        path: Sizes.total(_unneeded(f, keeping) for f in each) for path, each in fatbins.items()
    }
    saving = Sizes.total(saved.values())
    download = report.download_bytes - saving.download
    installed = report.installed_bytes - saving.installed
    largest = max(binary.bytes - saved[binary.path].installed for binary in report.binaries)
    text = (
        f"With no rebuild, slimming would give about {format_size(download)} to download and "
        f"{format_size(installed)} installed, with a largest binary of {format_size(largest)}. "
        "That includes vendors' libraries."
    )
    words = "sizetrack", "slim", report.filename, "--keep-arch", ";".join(in_order({*names}))
    command = shlex.join([*words, "--output", "slim/"])
    return WithoutRebuild(
        saving.download, saving.installed, download, installed, largest, text, command
    )


def _slimmed_in(binary: Binary) -> list[Fatbin]:
    fatbins = binary.fatbins or () if binary.format == "elf" else ()
    sections = binary.sections.keys() & SLIMMED_SECTIONS
    return [fatbin for fatbin in fatbins if fatbin.section in sections and not fatbin.loose]


def _unneeded(fatbin: Fatbin, keeping: Keeping) -> Sizes:
    code = {Arch.of(i.arch): 0 if i.is_empty else i.kernel_bytes for i in fatbin.images}
    needed = keeping.needs(code, code.__getitem__)
    return Sizes.of(
        *(i for i in fatbin.images if Arch.of(i.arch) not in needed and i.codec != CONCAT)
    )
