"""Which code the owner of a build compiles, and so can compile otherwise."""

from dataclasses import dataclass
from functools import cached_property

from sizetrack.model.paths import is_extension
from sizetrack.model.report import BARE, OWN, UNKNOWN, Binary, Report
from sizetrack.model.signatures import load_signatures

_SHORTEST_NAME = 3


@dataclass(frozen=True)
class Ownership:
    report: Report

    def is_own(self, component: str) -> bool:
        return component in self._own

    def is_bundled(self, binary: Binary) -> bool:
        """Somebody else built this file. It can be left out, but not compiled with other flags."""
        is_foreign = bool(binary.facts.bundled) and binary.facts.bundled not in self._own
        return is_foreign and not is_extension(binary.path)

    @cached_property
    def _own(self) -> set[str]:
        """A vendor's own wheel holds its library, and repair tools bundle a project's own too."""
        report, package = self.report, self.report.package
        bundled = {binary.facts.bundled for binary in report.binaries} - {""}
        if report.archive == BARE:
            return {OWN, UNKNOWN} | bundled
        signatures = load_signatures()
        unlisted = bundled - {library.name for library in signatures.libraries}
        word = package.partition("-")[0].removeprefix("lib")
        named_alike = {
            name
            for name in unlisted
            if len(word) >= _SHORTEST_NAME and name.lower().removeprefix("lib").startswith(word)
        }
        return {OWN, UNKNOWN, signatures.of_package(package)} - {""} | named_alike
