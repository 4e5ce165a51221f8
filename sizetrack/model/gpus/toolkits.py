"""Which releases of NVIDIA's toolkit can compile which archs."""

from collections.abc import Iterable

from sizetrack.model.archs import Arch

Version = tuple[int, int]

OLDEST: Version = (9, 0)
NEWEST: Version = (99, 0)
# The first that have `--compress-mode`, that compress with zstd unasked, and that have `--concat`.
COMPRESS_MODE_TOOLKIT: Version = (12, 8)
ZSTD_TOOLKIT: Version = (13, 0)
CONCAT_TOOLKIT: Version = (13, 4)

_ADDED: dict[Version, tuple[int, ...]] = {
    (10, 0): (72, 75),
    (11, 0): (80,),
    (11, 1): (86,),
    (11, 4): (87,),
    (11, 8): (89, 90),
    (12, 8): (100, 101, 120),
    (12, 9): (103, 121),
    (13, 0): (88, 110),
    (13, 4): (107,),
}
_FIRST = {number: version for version, numbers in _ADDED.items() for number in numbers}
_FIRST_WITH_SUFFIX: dict[str, Version] = {"a": (12, 0), "f": (12, 9)}
_LAST: dict[int, Version] = {
    **dict.fromkeys((30, 32), (10, 2)),
    **dict.fromkeys((35, 37), (11, 8)),
    **dict.fromkeys((50, 52, 53, 60, 61, 62, 70, 72, 101), (12, 9)),
}


def toolkits_for(archs: Iterable[Arch]) -> tuple[Version, Version]:
    """The first and the last that compile them all. If there is none, the first is the later."""
    firsts, lasts = [OLDEST], [NEWEST]
    for arch in archs:
        firsts += [_FIRST.get(arch.number, OLDEST), _FIRST_WITH_SUFFIX.get(arch.suffix, OLDEST)]
        lasts.append(_LAST.get(arch.number, NEWEST))
    return max(firsts), min(lasts)


def too_old_for(toolkit: Version, archs: Iterable[Arch]) -> list[str]:
    return [arch.name for arch in sorted(archs) if _LAST.get(arch.number, NEWEST) < toolkit]


def newest_of(versions: Iterable[str]) -> Version | None:
    """Of versions as a report has them."""
    pairs = (version.partition(".")[::2] for version in versions)
    return max(
        ((int(a), int(b)) for a, b in pairs if a.isdecimal() and b.isdecimal()), default=None
    )


def spell_version(version: Version) -> str:
    return f"{version[0]}.{version[1]}"
