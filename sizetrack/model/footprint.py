"""A footprint. These classes are the JSON document."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from msgspec import Struct

from sizetrack.model.quantities import Sizes
from sizetrack.text import count_of


class Package(Struct, frozen=True):
    name: str
    version: str
    download_bytes: int = 0
    installed_bytes: int = 0
    filename: str = ""
    required_by: str = ""  # the package nearest to the root that needs it
    unmeasured: str = ""  # why its sizes and its own dependencies are unknown
    large_files: dict[str, int] = {}  # installed bytes by path

    @property
    def sizes(self) -> Sizes:
        return Sizes(self.installed_bytes, self.download_bytes)


class Footprint(Struct, frozen=True):
    """The packages sum to the totals. The first is the one that was asked for."""

    download_bytes: int
    installed_bytes: int
    complete: bool  # otherwise the totals lack the packages that are unmeasured
    python: str
    platform: str
    as_of: date
    packages: list[Package]
    notes: list[str] = []

    @property
    def sizes(self) -> Sizes:
        return Sizes(self.installed_bytes, self.download_bytes)

    @property
    def setting(self) -> str:
        return f"Python {self.python} on {self.platform}, as of {self.as_of}"

    @property
    def count(self) -> str:
        unmeasured = sum(bool(package.unmeasured) for package in self.packages)
        packages = count_of(len(self.packages), "package")
        return f"{packages}, {unmeasured} of them unmeasured" if unmeasured else packages


class Branch(Struct, frozen=True):
    package: Package
    depth: int
    subtotal: Sizes  # with the packages below it


def branches(footprint: Footprint) -> list[Branch]:
    """The tree from top to bottom, with larger branches first. Each package appears once."""
    below = defaultdict(list)
    subtotals = {package.name: package.sizes for package in footprint.packages}
    for package in reversed(footprint.packages[1:]):  # each comes after the one that needs it
        below[package.required_by].append(package)
        subtotals[package.required_by] += subtotals[package.name]

    def walk() -> Iterator[Branch]:
        stack = [(footprint.packages[0], 0)]
        while stack:
            package, depth = stack.pop()
            yield Branch(package, depth, subtotals[package.name])
            needed = sorted(below[package.name], key=lambda each: subtotals[each.name].download)
            stack += [(each, depth + 1) for each in needed]

    return list(walk())
