"""A history. These classes are the JSON document."""

from datetime import date

from msgspec import Struct

from sizetrack.model.comparison import Comparison
from sizetrack.sizes import format_size


class Reading(Struct, frozen=True):
    """One build."""

    filename: str
    version: str
    series: str
    python: str
    platform: str
    day: date | None
    download_bytes: int
    installed_bytes: int


class Leap(Struct, frozen=True):
    """One jump. It is `deep` if both builds were measured in full."""

    old: Reading
    new: Reading
    download_delta: int
    installed_delta: int
    summary: str
    deep: bool
    comparison: Comparison

    @property
    def title(self) -> str:
        return f"{self.old.version} → {self.new.version}"


class Quota(Struct, frozen=True):
    """Of all the project's files on the index, for every platform."""

    used_bytes: int
    limit_bytes: int
    is_assumed: bool  # an index does not say what a project has been granted
    yearly_bytes: int | None
    full_on: date | None

    @property
    def text(self) -> str:
        limit = f"the quota of {format_size(self.limit_bytes)}"
        if self.is_assumed:
            limit = "PyPI's default quota of 10 GiB"
        share = self.used_bytes / self.limit_bytes
        text = f"All its files take {format_size(self.used_bytes)}, {share:.0%} of {limit}."
        if self.is_assumed and share > 1:
            text = f"{text[:-1]}, so it has another: --quota names it."
        if self.yearly_bytes:
            text += f" They grow by {format_size(self.yearly_bytes)} a year"
            text += f", so it will be full in {self.full_on:%B %Y}." if self.full_on else "."
        elif self.yearly_bytes == 0:
            text += " Nothing was added in the last year."
        return text


class History(Struct, frozen=True):
    """Builds and jumps are in order, series by series."""

    package: str
    followed: str  # which of its files, in a sentence
    builds: list[Reading]
    jumps: list[Leap]
    quota: Quota | None
    unread: list[str]  # why files are missing here
    bytes_read: int  # for the outlines

    def by_series(self) -> dict[str, tuple[list[Reading], list[Leap]]]:
        found: dict[str, tuple[list[Reading], list[Leap]]] = {}
        for build in self.builds:
            found.setdefault(build.series, ([], []))[0].append(build)
        for jump in self.jumps:
            found[jump.new.series][1].append(jump)
        return found


def largest(jumps: list[Leap]) -> list[Leap]:
    return sorted(jumps, key=lambda jump: -abs(jump.download_delta))
