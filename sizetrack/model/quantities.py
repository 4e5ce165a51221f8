"""The sizes that a build has, and one type for the pair that every byte is counted in."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Protocol

Measure = Literal["installed", "download"]
MEASURES: tuple[Measure, ...] = ("download", "installed")
# What a chart or a comparison can be of. A footprint is told in download bytes.
Shown = Literal["download", "installed", "footprint"]
SHOWN: tuple[Shown, ...] = (*MEASURES, "footprint")

# "span" is the address range that a binary maps: GPU code counts, debug sections do not.
# "footprint" is the download size with that of all dependencies; not every build has one.
Quantity = Literal["download", "installed", "binary", "span", "footprint"]
QUANTITY_NAMES: dict[Quantity, str] = {
    "download": "download size",
    "installed": "installed size",
    "binary": "largest binary",
    "span": "largest mapped span",
    "footprint": "footprint",
}


class _Sized(Protocol):
    @property
    def bytes(self) -> int: ...

    @property
    def download_bytes(self) -> int: ...


@dataclass(frozen=True, slots=True)
class Sizes:
    """Installed and download bytes, or a change in them."""

    installed: int = 0
    download: int = 0

    @classmethod
    def of(cls, *rows: _Sized) -> "Sizes":
        return cls(sum(row.bytes for row in rows), sum(row.download_bytes for row in rows))

    @classmethod
    def total(cls, parts: Iterable["Sizes"]) -> "Sizes":
        installed = download = 0
        for part in parts:
            installed += part.installed
            download += part.download
        return cls(installed, download)

    def __getitem__(self, measure: Measure) -> int:
        return self.installed if measure == "installed" else self.download

    def __add__(self, other: "Sizes") -> "Sizes":
        return Sizes(self.installed + other.installed, self.download + other.download)

    def __sub__(self, other: "Sizes") -> "Sizes":
        return Sizes(self.installed - other.installed, self.download - other.download)

    def __neg__(self) -> "Sizes":
        return Sizes(-self.installed, -self.download)

    def __mul__(self, factor: float) -> "Sizes":
        return Sizes(round(self.installed * factor), round(self.download * factor))

    def __bool__(self) -> bool:
        return bool(self.installed or self.download)
