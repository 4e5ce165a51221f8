"""A file's digest: its CRC-32, its size and its XXH3 hash, joined by hyphens.

A zip's directory gives only the first two, and so do some stored reports. Those prove nothing of
a file that ends in its own CRC-32, as firmware does: all such files have the same one.
"""

from collections.abc import Sequence
from typing import TypeVar

from msgspec import structs

from sizetrack.model.report import Binary, File, Report

F = TypeVar("F", bound=File)
_OF_ALL_THAT_END_IN_THEIRS = "2144df1c"
# Empty `__init__.py` files and short licences are equal by chance, not copies worth telling.
MIN_COPY_BYTES = 4096


def checksum_digest(crc: int, size: int) -> str:
    return f"{crc:08x}-{size:x}"


def with_like_digests(*reports: Report) -> Sequence[Report]:
    """If any lacks hashes, all are given only what checksums can tell."""
    files = (file for report in reports for file in report.members)
    if all(file.digest.count("-") > 1 for file in files):
        return reports
    return [
        structs.replace(
            report,
            binaries=[by_checksum(binary) for binary in report.binaries],
            files=report.files and [by_checksum(file) for file in report.files],
        )
        for report in reports
    ]


def by_checksum(file: F) -> F:
    digest = "-".join(file.digest.split("-")[:2])
    if digest.startswith(_OF_ALL_THAT_END_IN_THEIRS):
        digest += f"-{file.download_bytes:x}-{file.path}"
    if isinstance(file, Binary):
        return structs.replace(
            file, digest=digest, facts=structs.replace(file.facts, data_digest="")
        )
    return structs.replace(file, digest=digest)
