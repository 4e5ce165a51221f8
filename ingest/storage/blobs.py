"""A report as compressed parts: its summary, its file list, and each binary's detail."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import zstandard
from msgspec import structs

from ingest.models import Build, BuildBlob, SharedBlob
from sizetrack.errors import SizetrackError
from sizetrack.model.grouping import chunks
from sizetrack.model.report import Detail, File, Report

PartsKey = tuple[tuple[str, str], ...]  # each part, with the hash of its blob

_LEVEL = 9
_BATCH = 500


@dataclass(frozen=True)
class Parts:
    digests: dict[str, str]  # by part
    contents: dict[str, bytes]  # by digest, not compressed
    compressed: dict[str, bytes]  # those that the database lacked


def split(report: Report) -> Parts:
    """Call outside a transaction: this is the slow half of storing."""
    bare = [structs.replace(binary, detail=None) for binary in report.binaries]
    documents: dict[str, object] = {
        BuildBlob.SUMMARY: structs.replace(report, binaries=bare, files=None),
        BuildBlob.FILES: report.files,
        **{str(index): binary.detail for index, binary in enumerate(report.binaries)},
    }
    digests, contents = {}, {}
    for part, document in documents.items():
        if document is not None:
            content = msgspec.json.encode(document)
            digests[part] = hashlib.sha256(content).hexdigest()
            contents[digests[part]] = content
    missing = contents.keys() - _existing(list(contents))
    return Parts(digests, contents, {d: zstandard.compress(contents[d], _LEVEL) for d in missing})


def save(build: Build, parts: Parts) -> None:
    # Locking the shared blobs keeps the sweep from deleting one before it is linked.
    missing = parts.contents.keys() - _existing(list(parts.contents), lock=True)
    blobs = [
        SharedBlob(
            sha256=d, data=parts.compressed.get(d) or zstandard.compress(parts.contents[d], _LEVEL)
        )
        for d in sorted(missing)
    ]
    SharedBlob.objects.bulk_create(blobs, batch_size=50, ignore_conflicts=True)
    build.parts.all().delete()
    links = (BuildBlob(build=build, part=part, blob_id=d) for part, d in parts.digests.items())
    BuildBlob.objects.bulk_create(links, batch_size=_BATCH)


def load_report(build: Build) -> Report:
    rows = build.parts.values_list("part", "blob__data")
    stored = {part: zstandard.decompress(data) for part, data in rows}
    if BuildBlob.SUMMARY not in stored:
        raise SizetrackError(f"Build {build.pk} has no report: it is {build.state}.")
    return _assemble(stored)


def parts_key(build_id: int, with_detail: bool = False) -> PartsKey:
    """What `load_parts` takes. It is equal for equal reports, and empty if there is none.

    The detail of a report's binaries is most of its size.
    """
    parts = BuildBlob.objects.filter(build=build_id)
    if not with_detail:
        parts = parts.filter(part__in=[BuildBlob.SUMMARY, BuildBlob.FILES])
    return tuple(parts.order_by("part").values_list("part", "blob"))


def load_parts(key: PartsKey) -> Report:
    blobs = SharedBlob.objects.in_bulk([digest for _, digest in key])
    return _assemble({part: zstandard.decompress(blobs[digest].data) for part, digest in key})


def binary_sizes(build_ids: Sequence[int]) -> dict[int, dict[str, int]]:
    """By build, the installed bytes of each binary."""
    found = {}
    for some in chunks(build_ids, _BATCH):
        rows = BuildBlob.objects.filter(build__in=some, part=BuildBlob.SUMMARY)
        for build, data in rows.values_list("build", "blob__data"):
            listed = msgspec.json.decode(zstandard.decompress(data), type=_Binaries).binaries
            found[build] = {binary.path: binary.bytes for binary in listed}
    return found


class _Binaries(msgspec.Struct):
    binaries: list[File]


def _assemble(stored: dict[str, bytes]) -> Report:
    report = msgspec.json.decode(stored[BuildBlob.SUMMARY], type=Report)
    binaries = [
        structs.replace(binary, detail=msgspec.json.decode(stored[str(index)], type=Detail))
        if str(index) in stored
        else binary
        for index, binary in enumerate(report.binaries)
    ]
    listed = stored.get(BuildBlob.FILES)
    files = msgspec.json.decode(listed, type=list[File]) if listed else None
    return structs.replace(report, binaries=binaries, files=files)


def _existing(digests: list[str], lock: bool = False) -> set[str]:
    blobs = SharedBlob.objects.select_for_update(no_key=True) if lock else SharedBlob.objects.all()
    return {
        digest
        for some in chunks(sorted(digests), _BATCH)
        for digest in blobs.filter(pk__in=some).order_by("pk").values_list("pk", flat=True)
    }
