"""The source files that have no working code for a GPU that their build serves."""

from collections import Counter, defaultdict
from functools import lru_cache

import msgspec

from sizetrack.model.gpus.coverage import Coverage, name_gpu
from sizetrack.model.gpus.modules import lists_fatbins
from sizetrack.model.report import Report


class Gap(msgspec.Struct, frozen=True, array_like=True):
    file: str
    key: int
    gpus: frozenset[str]


class Gaps(msgspec.Struct, frozen=True, array_like=True):
    """Small enough to keep with every build. GPUs go by the names of their archs."""

    served: frozenset[str] = frozenset()
    files: tuple[Gap, ...] = ()

    @classmethod
    def of(cls, report: Report) -> "Gaps | None":
        """None if the report no longer lists its source files."""
        if not all(lists_fatbins(binary) for binary in report.binaries if binary.gpu_archs):
            return None
        coverage = Coverage.of(report)
        served = [each for gpu in coverage.gpus if (each := coverage.loading(gpu)).is_served]
        lacking = defaultdict(set)
        for loading in served:
            for file in loading.files("stub", "none"):
                lacking[file].add(name_gpu(loading.gpu)[0])
        files = tuple(Gap(*file, frozenset(gpus)) for file, gpus in sorted(lacking.items()))
        return cls(frozenset(name_gpu(each.gpu)[0] for each in served), files)

    def since(self, old: "Gaps") -> dict[str, set[str]]:
        """By GPU, the files that lack it now and did not before. A new file is among them."""
        found = {}
        for gpu in self.served & old.served:
            before = [gap for gap in old.files if gpu in gap.gpus]
            keys, names = {gap.key for gap in before}, Counter(gap.file for gap in before)
            now = [gap for gap in self.files if gpu in gap.gpus]
            renamed_or_new = Counter(gap.file for gap in now) - names
            if files := {e.file for e in now if e.key not in keys and e.file in renamed_or_new}:
                found[gpu] = files
        return found


def write_gaps(gaps: Gaps | None) -> str:
    return msgspec.json.encode(gaps, order="deterministic").decode() if gaps else ""


@lru_cache(maxsize=64)
def read_gaps(text: str) -> Gaps | None:
    return msgspec.json.decode(text, type=Gaps) if text else None
