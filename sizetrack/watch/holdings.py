"""What builds hold, so that rules can tell which bytes moved and not only how many."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from sizetrack.model.paths import stable_path
from sizetrack.model.report import Binary, Cell, File, Report, Size, Unit
from sizetrack.watch.points import Gauge
from sizetrack.watch.shapes import Shape

# The way of splitting that every build has, and that sums to its size.
WHOLE = "place"
_CONTENT = "content"  # by digest and path


class Holdings:
    """Builds are named by their ids. This one knows nothing of any; stored builds know more."""

    def change(self, old: int, new: int) -> Shape:
        """Where the change between two builds lies. Empty if that cannot be told."""
        return {}

    def parts(self, build: int, gauge: Gauge, fine: bool = False) -> Shape:
        """Its bytes in one size, as `parts_in` gives them. `fine` ones are slow to load."""
        return {}

    def size(self, build: int, gauge: Gauge) -> int | None:
        parts = self.parts(build, gauge)
        return parts[WHOLE].total() if parts else None


UNKNOWN_HOLDINGS = Holdings()


@dataclass(frozen=True)
class Trail:
    """Bytes came between the first two builds. Did they go between the last two?"""

    good: int
    bad: int
    since: int
    now: int

    def bytes_left(self, holdings: Holdings, gauge: Gauge, fine: bool) -> int:
        """By the way of splitting that shows most. A way that some build lacks says nothing."""
        builds = self.good, self.bad, self.since, self.now
        good, bad, since, now = (holdings.parts(build, gauge, fine) for build in builds)
        left = [0]
        for way in (good.keys() & bad.keys() & since.keys() & now.keys()) - {_CONTENT}:
            came, went = bad[way] - good[way], since[way] - now[way]
            if way == "file":
                went -= _moved(since[_CONTENT], now[_CONTENT])
            growth = min(bad[each].total() - good[each].total() for each in (way, WHOLE))
            if good[way] or not fine:  # names that appear with a symbol table are not new code
                left.append(growth - (came & went).total())
        return max(left)


def _moved(before: Counter[str], after: Counter[str]) -> Counter[str]:
    """By their old paths, the files whose content now lies under a new one."""
    arrived = {key.partition(" ")[0] for key in after.keys() - before.keys()}
    left = {key: key.partition(" ") for key in before.keys() - after.keys()}
    return Counter({path: before[key] for key, (d, _, path) in left.items() if d in arrived})


def parts_in(report: Report, gauge: Gauge) -> Shape:
    """By folder or binary, by file, by arch and component, and by the names in the detail."""

    def size(row: File | Cell | Size | Unit) -> int:
        return row.download_bytes if gauge.quantity == "download" else row.bytes

    is_whole = gauge.quantity in ("download", "installed")
    parts: Shape = defaultdict(Counter, {WHOLE: Counter(), "cell": Counter()})
    binaries = report.binaries if is_whole else _watched(report, gauge)
    for binary in binaries:
        parts[WHOLE][stable_path(binary.path)] += size(binary)
        for cell in binary.cells:
            parts["cell"][f"{cell.role} {cell.arch} {cell.component}"] += size(cell)
    if is_whole and report.files is not None:
        parts["file"] = parts[WHOLE].copy()
        for file in report.files:
            parts["file"][stable_path(file.path)] += size(file)
        every = *report.files, *binaries
        parts[_CONTENT] = Counter({f"{f.digest} {stable_path(f.path)}": size(f) for f in every})
    for folder, row in report.folders.items() if is_whole else ():
        parts[WHOLE][folder] += size(row)
    if all(binary.detail for binary in binaries):
        parts |= {"unit": Counter(), "namespace": Counter()}
    for binary in binaries:
        if binary.detail and "unit" in parts:
            packing = size(binary) / max(binary.bytes, 1)
            for unit in binary.detail.units:
                parts["unit"][unit.name] += size(unit)
            for namespace in binary.detail.namespaces:
                parts["namespace"][namespace.name] += round(namespace.bytes * packing)
    return dict(parts)


def _watched(report: Report, gauge: Gauge) -> list[Binary]:
    matching = [each for each in report.binaries if not gauge.binary or gauge.matches(each.path)]
    return sorted(matching, key=lambda binary: binary.bytes)[-1:]
