"""The comparison of two builds. These classes are the JSON document."""

from typing import Literal

from msgspec import Struct

from sizetrack.model.quantities import Measure, Sizes

Kind = Literal[
    "duplicate_files",
    "component_added",
    "component_removed",
    "file_added",
    "file_removed",
    "arch_added",
    "arch_removed",
    "gpu_debug_info",
    "gpu_code",
    "gpu_compression",
    "debug_info",
    "symbol_tables",
    "padding",
    "host_code",
    "other_files",
    "archive_compression",
    "other",
    "file_changed",
    "dependency_added",
    "dependency_removed",
    "dependency_changed",
    "dependency_move",
]
EvidenceKind = Literal[
    "binaries",
    "files",
    "cells",
    "units",
    "kernel_families",
    "namespaces",
    "symbols",
    "sections",
    "traces",
    "packages",
]


class Row(Struct, frozen=True):
    name: str
    delta: int
    download_delta: int | None = None
    note: str = ""
    share: float | None = None  # of the cause; negative if the row moved against it


class Evidence(Struct, frozen=True):
    """The rows that moved most. `size` names what their `delta` counts."""

    kind: EvidenceKind
    title: str
    size: Literal["installed", "expanded"]
    rows: list[Row]
    more: int  # rows left out
    share: float | None = None  # of the cause, for these rows together; None if unknown

    def heading(self, most: int | None = None) -> str:
        """The title, and how much of the cause the first `most` rows account for."""
        if self.share is None:
            return f"{self.title}: share of the cause unknown"
        shown, total = self.rows[:most], len(self.rows) + self.more
        which = f"the {len(shown)} largest of {total:,}, " if len(shown) < total else ""
        return f"{self.title}: {which}{sum(row.share or 0 for row in shown):.0%} of the cause"


class Cause(Struct, frozen=True):
    kind: Kind
    subject: str
    download_delta: int
    installed_delta: int
    text: str
    label: str  # a few words, for a chart's axis
    moved: bool = False  # the bytes went to, or came from, a needed library or a dependency
    evidence: list[Evidence] = []

    @property
    def sizes(self) -> Sizes:
        return Sizes(self.installed_delta, self.download_delta)

    def delta(self, size: Measure) -> int:
        return self.installed_delta if size == "installed" else self.download_delta


class Change(Struct, frozen=True):
    """A fact that differs between the builds. It has no bytes of its own."""

    kind: str
    text: str


class Suspect(Struct, frozen=True):
    """A commit between the two builds that touches what moved. It is no proof."""

    commit: str
    subject: str
    reason: str
    url: str = ""

    @property
    def text(self) -> str:
        return f"{self.commit[:10]} {self.subject}: {self.reason}"


class Side(Struct, frozen=True):
    filename: str
    sha256: str
    commit: str
    download_bytes: int
    installed_bytes: int

    def bytes(self, size: Measure) -> int:
        return self.installed_bytes if size == "installed" else self.download_bytes


class Comparison(Struct, frozen=True):
    """Each column of `causes` sums to its total. With `binary`, all sizes are that library's."""

    old: Side
    new: Side
    binary: str
    size: Measure  # which size the causes are ranked and worded by
    download_delta: int
    installed_delta: int
    summary: str
    causes: list[Cause]
    changes: list[Change]
    commits_url: str
    notes: list[str]  # what limits this comparison
    suspects: list[Suspect] = []  # if a clone was given; the likeliest first
