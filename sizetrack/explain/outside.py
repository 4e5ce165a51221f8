"""What a build expects to find outside itself: needed libraries and declared dependencies."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from sizetrack.model.paths import stable_name
from sizetrack.model.report import Binary, Report
from sizetrack.model.signatures import load_signatures
from sizetrack.text import package_of

# Every system has these, and which of them a binary names is the linker's business.
_C_RUNTIME = re.compile(r"lib(c|m|dl|rt|pthread|util|system\.b)\.|ld-linux|api-ms-win-|kernel32\.")
_FLAVOUR = re.compile(r"-(cu|cuda|rocm|gpu|cpu)[0-9x-]*$")


@dataclass(frozen=True)
class Outside:
    report: Report

    @cached_property
    def dependencies(self) -> dict[str, str]:
        """Requirements by package name, without their markers."""
        return {
            package_of(text): text.partition(";")[0].strip()
            for text in self.report.facts.dependencies
        }

    def needed_by(self, binaries: Iterable[Binary]) -> dict[str, str]:
        """The libraries that these need and the build does not ship, by stable name."""
        needed = {_library_key(name): name for binary in binaries for name in binary.facts.needed}
        return {
            key: name
            for key, name in needed.items()
            if key not in self.shipped and not _C_RUNTIME.match(key)
        }

    def providers_of(self, subject: str) -> dict[str, str]:
        """The ways in which a library, given by component or path, is expected from outside."""
        needed = self._needed_components.get(subject) or self._needed.get(_library_key(subject))
        found = {"needed library": needed, "dependency": self._packaged_components.get(subject)}
        return {way: name.rpartition("/")[2] for way, name in found.items() if name}

    def is_own_package(self, package: str) -> bool:
        """`mlx-metal` and `libcudf-cu12` are parts of the projects `mlx` and `cudf-cu12`."""
        project = without_flavour(self.report.package)
        return f"{package}-".startswith((f"{project}-", f"lib{project}-"))

    @cached_property
    def shipped(self) -> set[str]:
        binaries = self.report.binaries
        return {_library_key(name) for b in binaries for name in (b.name, b.facts.soname)}

    @cached_property
    def _needed(self) -> dict[str, str]:
        return self.needed_by(self.report.binaries)

    @cached_property
    def _needed_components(self) -> dict[str, str]:
        """Also under the names that bundled libraries go by: `libgomp`."""
        names = sorted(self._needed.values(), key=len, reverse=True)
        return {
            load_signatures().of_file(name) or name.rpartition("/")[2].partition(".")[0]: name
            for name in names
        }

    @cached_property
    def _packaged_components(self) -> dict[str, str]:
        return {load_signatures().of_package(name): name for name in self.dependencies}


def without_flavour(package: str) -> str:
    return _FLAVOUR.sub("", package)


def _library_key(name: str) -> str:
    return stable_name(name.rpartition("/")[2]).lower()
