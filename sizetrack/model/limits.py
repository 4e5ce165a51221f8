"""Named limits, and how much room a build has under each."""

from dataclasses import dataclass

from msgspec import Struct

from sizetrack.errors import SizetrackError
from sizetrack.model.quantities import QUANTITY_NAMES, Quantity
from sizetrack.model.report import Report
from sizetrack.sizes import format_size, parse_size
from sizetrack.text import join_words


@dataclass(frozen=True)
class Limit:
    name: str
    title: str
    bytes: int
    applies_to: Quantity


LIMITS = {
    limit.name: limit
    for limit in (
        Limit("pypi", "PyPI's default file limit (100 MiB)", 100 * 2**20, "download"),
        Limit("pypi-max", "PyPI's highest file limit (1 GiB)", 2**30, "download"),
        Limit("link", "the link limit (2 GiB)", 2**31, "span"),
        Limit("protobuf", "protobuf's message limit (2 GiB)", 2**31 - 1, "binary"),
        Limit("github", "GitHub's release asset limit (2 GiB)", 2**31 - 1, "download"),
        Limit("lambda", "AWS Lambda's unzipped limit (250 MiB)", 250 * 2**20, "installed"),
        Limit("lambda-zip", "AWS Lambda's direct upload limit (50 MiB)", 50 * 2**20, "download"),
    )
}


class Headroom(Struct, frozen=True):
    """`headroom_bytes` is negative when the build is over the limit."""

    name: str
    title: str
    applies_to: Quantity
    limit_bytes: int
    used_bytes: int
    headroom_bytes: int
    binary: str = ""  # the glob of the binaries that it is for; empty for the largest

    @property
    def subject(self) -> str:
        return self.binary or f"the {QUANTITY_NAMES[self.applies_to]}"

    @property
    def used_share(self) -> float:
        return self.used_bytes / max(self.limit_bytes, 1)

    @property
    def text(self) -> str:
        side = "under" if self.headroom_bytes >= 0 else "over"
        return f"{format_size(abs(self.headroom_bytes))} {side} {self.title}"


def quantities(report: Report) -> dict[Quantity, int]:
    return {
        "download": report.download_bytes,
        "installed": report.installed_bytes,
        "binary": max((binary.bytes for binary in report.binaries), default=0),
        "span": max((binary.facts.mapped_span for binary in report.binaries), default=0),
    }


def headroom(limit: Limit, used: int, binary: str = "") -> Headroom:
    sizes = limit.bytes, used, limit.bytes - used
    return Headroom(limit.name, limit.title, limit.applies_to, *sizes, binary)


def all_headroom(used: dict[Quantity, int]) -> list[Headroom]:
    return [headroom(limit, used[limit.applies_to]) for limit in LIMITS.values()]


def parse_limit(text: str, applies_to: Quantity | None) -> Limit:
    """A size as people type it, or the name of a limit. A size is a download size by default."""
    named = LIMITS.get(text.strip().lower())
    if named is None and text.strip()[:1].isalpha():
        raise SizetrackError(
            f"{text!r} is neither a size like 850MB nor a named limit ({join_words(LIMITS, 9)})."
        )
    if named is None:
        size = parse_size(text)
        return Limit("", f"the ceiling of {format_size(size)}", size, applies_to or "download")
    if applies_to not in (None, named.applies_to) and (applies_to, named.applies_to) != (
        "binary",
        "span",
    ):
        raise SizetrackError(
            f"The limit {named.name} applies to the {QUANTITY_NAMES[named.applies_to]}, "
            f"not to the {QUANTITY_NAMES[applies_to or named.applies_to]}."
        )
    return named
