"""An outline: what a zip's directory and a few small members say of a build."""

from msgspec import Struct

from sizetrack.model.report import BuildFacts, File, Report


class Outline(Struct, frozen=True):
    filename: str
    download_bytes: int
    installed_bytes: int
    files: list[File]
    facts: BuildFacts
    requirements: list[str]  # as its metadata spells them, with those of its extras
    requires_python: str = ""
    extras: list[str] | None = None  # None if they are not known

    @classmethod
    def of(cls, report: Report) -> "Outline":
        """A report does not keep the requirements of extras."""
        files = [
            File(each.path, each.bytes, each.download_bytes, each.digest, each.stored)
            for each in report.members
        ]
        sizes = report.download_bytes, report.installed_bytes
        return cls(report.filename, *sizes, files, report.facts, report.facts.dependencies)
