"""A build, with what it says of where it came from."""

from dataclasses import dataclass

from sizetrack.model.report import Report


@dataclass(frozen=True)
class Origin:
    report: Report
    package: str
    version: str
    commit: str
