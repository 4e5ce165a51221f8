"""Which releases appeared after a higher one, and so lie on a branch of their own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sizetrack.sources.order import branch_of, is_patch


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
