"""What a line's nightlies say of each other: parallel branches, and a change of scheme."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta

from sizetrack.naming.order import base_of, version_key
from sizetrack.naming.published import Published

Base = tuple[int, ...]

# A version that ran alone for this long was the main line, and those nights stay there. The
# next major version has less claim to its past.
_WAS_MAIN, _WAS_MAIN_OF_A_MAJOR = timedelta(days=2), timedelta(days=7)
# A version that was built for one night, this long ago, was a bump that was taken back.
_TAKEN_BACK = timedelta(days=3)


def branches_of(files: Sequence[Published]) -> list[str]:
    """`1.x` or `2.4.x` for dated nightlies that go on beside a higher version's; else empty."""
    days = [file.name.built or file.name.local.day for file in files]
    if None in days:  # a date after the plus may mark only the builds of a dirty tree
        days = [file.name.built for file in files]
    dated = {
        index: (base_of(file.name.version), day)
        for index, (file, day) in enumerate(zip(files, days, strict=True))
        if day and not file.name.version.startswith(str(day.year))
    }
    names = [""] * len(files)
    _name_branches(dated, names, 0)
    return names


def _name_branches(dated: dict[int, tuple[Base, date]], names: list[str], depth: int) -> None:
    """`dated` share their first `depth` numbers."""
    days = defaultdict(list)
    for base, day in dated.values():
        days[base].append(day)
    forks = _find_forks({base: (min(each), max(each)) for base, each in days.items()})
    branches: dict[Base, dict[int, tuple[Base, date]]] = defaultdict(dict)
    for index, (base, day) in dated.items():
        if base in forks and day >= forks[base][0]:
            length = depth + 1 if base[: depth + 1] != forks[base][1][: depth + 1] else depth + 2
            branches[base[:length]][index] = base, day
    for prefix, members in branches.items():
        for index in members:
            names[index] = ".".join([*map(str, prefix), "x"][:3])
        if len(prefix) < 3:
            _name_branches(members, names, len(prefix))


def _find_forks(spans: dict[Base, tuple[date, date]]) -> dict[Base, tuple[date, Base]]:
    """For each version that was overtaken and went on: from which day, and by which."""
    forks = {}
    leader: tuple[date, Base] | None = None  # the first to begin among the higher ones
    newest = max((last for _, last in spans.values()), default=date.min)
    for base in sorted(spans, reverse=True):
        first, last = spans[base]
        # On the night of a version bump, both may be built once.
        if leader and (last > leader[0] or first >= leader[0]):
            began, higher = leader
            was_main = began - first >= (
                _WAS_MAIN if base[0] == higher[0] else _WAS_MAIN_OF_A_MAJOR
            )
            forks[base] = began if was_main else first, higher
        is_taken_back = first == last and newest - last >= _TAKEN_BACK
        if not is_taken_back and (leader is None or first <= leader[0]):
            leader = first, base
    return forks


def days_followed(files: Sequence[Published]) -> list[date | None]:
    """For each undated nightly, the day of the last dated one before it."""
    newest: dict[Base, tuple[date, Published]] = {}
    for file in files:
        base, built = base_of(file.name.version), file.name.built
        if built and (base not in newest or built > newest[base][0]):
            newest[base] = built, file

    def followed(file: Published) -> date | None:
        day = max((day for day, dated in newest.values() if _is_after(file, dated)), default=None)
        return min(day, file.arrived.date()) if day and file.arrived else day

    return [None if file.name.built else followed(file) for file in files]


def _is_after(undated: Published, dated: Published) -> bool:
    base, dated_base = base_of(undated.name.version), base_of(dated.name.version)
    if undated.arrived and dated.arrived and undated.arrived > dated.arrived:
        return base >= dated_base or dated_base[0] > 2000  # or calendar versions were given up
    if base != dated_base:
        return base > dated_base
    is_no_earlier = not (undated.arrived and dated.arrived) or undated.arrived == dated.arrived
    return is_no_earlier and version_key(undated.name.version) > version_key(dated.name.version)
