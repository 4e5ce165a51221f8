"""The sizes that a build would have after some remedies."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from sizetrack.advice.portions import Effect, Portion, saving_of
from sizetrack.model.quantities import Quantity, Sizes
from sizetrack.model.report import Binary, Report


@dataclass(frozen=True)
class Shrunk:
    report: Report
    effect: Effect

    @cached_property
    def saving(self) -> Sizes:
        return saving_of(self.effect)

    @property
    def quantities(self) -> dict[Quantity, int]:
        binaries = self.report.binaries
        return {
            "download": self.report.download_bytes - self.saving.download,
            "installed": self.report.installed_bytes - self.saving.installed,
            "binary": max((self.size_of(binary, "binary") for binary in binaries), default=0),
            "span": max((self.size_of(binary, "span") for binary in binaries), default=0),
        }

    def size_of(self, binary: Binary, quantity: Quantity) -> int:
        effect = self._by_path.get(binary.path, {})
        if quantity == "span":
            mapped = {portion: left for portion, left in effect.items() if portion.is_mapped}
            return max(binary.facts.mapped_span - saving_of(mapped).installed, 0)
        if quantity == "download":
            content = {
                portion: left for portion, left in effect.items() if portion.role != "header"
            }
            return binary.download_bytes - saving_of(content).download
        return binary.bytes - saving_of(effect).installed

    @cached_property
    def _by_path(self) -> dict[str, Effect]:
        found: dict[str, dict[Portion, tuple[float, float]]] = defaultdict(dict)
        for portion, left in self.effect.items():
            found[portion.file.path][portion] = left
        return dict(found)
