"""Pair the dependencies of two footprints, and find the wheel's own causes that they offset."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sizetrack.explain.outside import without_flavour
from sizetrack.explain.words.summary import Told
from sizetrack.model.comparison import Cause, Kind
from sizetrack.model.footprint import Footprint, Package
from sizetrack.model.grouping import grouped
from sizetrack.model.paths import stable_name
from sizetrack.model.quantities import Sizes
from sizetrack.model.signatures import load_signatures

_LEAVING = ("component_removed", "file_removed")
_ARRIVING = ("component_added", "file_added")


@dataclass(eq=False)
class Shift:
    """One dependency in both footprints, or in one."""

    old: Package | None
    new: Package | None
    offsets: list[Told] = field(default_factory=list)  # what it took over, or gave to the wheel

    @property
    def package(self) -> Package:
        package = self.new or self.old
        assert package
        return package

    @property
    def subject(self) -> str:
        is_renamed = self.old and self.new and self.old.name != self.new.name
        return without_flavour(self.package.name) if is_renamed else self.package.name

    @property
    def kind(self) -> Kind:
        if self.offsets:
            return "dependency_move"
        if self.old and self.new:
            return "dependency_changed"
        return "dependency_added" if self.new else "dependency_removed"

    @property
    def outside(self) -> Sizes:
        return (self.new.sizes if self.new else Sizes()) - (self.old.sizes if self.old else Sizes())

    @property
    def inside(self) -> Sizes:
        return Sizes.total(each.cause.sizes for each in self.offsets)

    @property
    def net(self) -> Sizes:
        return self.outside + self.inside


def find_shifts(old: Footprint, new: Footprint) -> list[Shift]:
    """`nvidia-cublas-cu11` and `nvidia-cublas-cu12` are one dependency, if each is alone."""
    gone, added = ({package.name: package for package in side.packages[1:]} for side in (old, new))
    shifts = [Shift(gone.pop(name), added.pop(name)) for name in sorted(gone.keys() & added.keys())]
    old_names, new_names = (grouped(list(side), without_flavour) for side in (gone, added))
    for plain in sorted(old_names.keys() & new_names.keys()):
        if len(old_names[plain]) == len(new_names[plain]) == 1:
            shifts.append(Shift(gone.pop(old_names[plain][0]), added.pop(new_names[plain][0])))
    shifts += [Shift(package, None) for package in gone.values()]
    shifts += [Shift(None, package) for package in added.values()]
    return [shift for shift in shifts if shift.outside]


def claim_moves(shifts: Sequence[Shift], causes: Sequence[Told]) -> list[Told]:
    """Gives each shift the causes that it offsets, and returns the others."""
    one_sided = [shift for shift in shifts if not (shift.old and shift.new)]
    one_sided.sort(key=lambda shift: (-shift.package.installed_bytes, shift.package.name))
    left: list[Told] = []
    for told in causes:
        cause = told.cause
        homes = (
            shift
            for shift in one_sided
            if cause.kind in (_LEAVING if shift.new else _ARRIVING) and _holds(shift.package, cause)
        )
        home = next(homes, None)
        (home.offsets if home else left).append(told)
    return left


def _holds(package: Package, cause: Cause) -> bool:
    """It is that library's package, or has files of the same names for most of the bytes."""
    if cause.subject and load_signatures().of_package(package.name) == cause.subject:
        return True
    names = {_name_of(path) for path in package.large_files}
    tables = (table for table in cause.evidence if table.kind in ("binaries", "files"))
    found = {row.name: abs(row.delta) for table in tables for row in table.rows}
    same = sum(size for path, size in found.items() if _name_of(path) in names)
    return cause.kind.startswith("file_") and same * 2 > abs(cause.installed_delta)


def _name_of(path: str) -> str:
    return stable_name(path.rpartition("/")[2])
