"""Which builds appeared after those of a higher version, and so lie on a branch of their own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from sizetrack.naming.order import base_of, branch_of, is_patch


@dataclass(frozen=True)
class Release:
    id: int
    position: str
    version: str
    uploaded: datetime | None
    is_history: bool  # found among a source's older files, so when it was found says nothing
    judged: bool


def find_overtaken(releases: Sequence[Release]) -> Iterator[tuple[int, str]]:
    """Those not yet judged that came late, each with the position of what overtook it.

    `releases` are in order of position, from the last judged one below those that are not.
    """
    follows_a_judged_one = False
    for index, release in enumerate(releases):
        follows_a_judged_one |= release.judged
        # Below all that were judged, it only gives the next one the predecessor that it lacked.
        is_late = follows_a_judged_one and not release.is_history
        if not release.judged and (is_late or is_patch(release.version)):
            higher = (releases[at] for at in range(index + 1, len(releases)))
            if first := next((each for each in higher if _overtook(each, release, is_late)), None):
                yield release.id, first.position


def find_overtaken_nightlies(nightlies: Sequence[Release]) -> Iterator[tuple[int, str]]:
    """Likewise for those without dates, which are ordered by version: 1.5.0.dev2 may be built
    after 2.0.0.dev1. One that is late within its own version only fills a gap.
    """
    firsts = {base_of(each.version): each for each in reversed(nightlies)}
    for last, nightly in pairwise(nightlies):
        base = base_of(nightly.version)
        goes_on = base_of(last.version) == base  # else the times may be those of copying
        for higher in (firsts[other] for other in sorted(firsts) if other > base):
            was_known = higher.judged and not nightly.is_history
            was_uploaded = (
                higher.uploaded and nightly.uploaded and higher.uploaded < nightly.uploaded
            )
            if not nightly.judged and (was_known or (goes_on and was_uploaded)):
                yield nightly.id, higher.position
                break


def _overtook(higher: Release, release: Release, is_late: bool) -> bool:
    if higher.position == release.position:
        return False
    if is_late and higher.judged:
        return True
    came_first = higher.judged and not release.is_history
    if higher.uploaded and release.uploaded:
        came_first |= higher.uploaded < release.uploaded
    # In a folder, times may be those of copying. So they count only for a patch to an older branch.
    return (
        came_first
        and is_patch(release.version)
        and branch_of(higher.version) != branch_of(release.version)
    )
