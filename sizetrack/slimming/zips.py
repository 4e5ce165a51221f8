"""Slim a wheel or another zip. Members that do not change are copied as they are packed."""

import copy
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, cast

from isal import isal_zlib

from sizetrack.errors import MalformedError, UnreadableError
from sizetrack.measure.archives.zip import ZipMember, checked_members, member_data, read_directory
from sizetrack.measure.blob import Blob, BlobReader
from sizetrack.measure.digests import sha256_of
from sizetrack.measure.formats import HEAD_BYTES, identify
from sizetrack.model.slimmed import SlimmedFile
from sizetrack.slimming import records
from sizetrack.slimming.deflating import deflate
from sizetrack.slimming.job import Prepared, SlimJob
from sizetrack.slimming.library import Inspection, inspect_member, slim_library
from sizetrack.slimming.splicing import CHUNK_BYTES
from sizetrack.slimming.staging import put_in_place, refuse_to_replace
from sizetrack.slimming.verifying import BrokenPromiseError
from sizetrack.text import clean

_HAS_DESCRIPTOR = 0x08
_MOST_METADATA_BYTES = 2**27
_SIGNATURES = ("RECORD.jws", "RECORD.p7s")  # of a RECORD that is no more


@dataclass(frozen=True)
class _Member:
    info: zipfile.ZipInfo
    packed: Blob
    entry: list[str] | None = None  # for RECORD, if it changed


def prepare_zip(source: Path, name: str, blob: Blob, job: SlimJob) -> Prepared:
    infos = read_directory(cast(IO[bytes], BlobReader(blob)))
    files, inspection = checked_members(infos), Inspection()
    ordered = sorted(files, key=lambda info: -info.file_size)
    changed = {}
    for info, (found, member) in zip(
        ordered, job.files.map(lambda i: _slim(name, blob, i, job), ordered), strict=True
    ):
        inspection.add(found)
        if member:
            changed[info] = member
    members = [changed.get(info) or _Member(info, member_data(blob, info)) for info in infos]
    new_name, folder = name, job.folder_for(source)
    if changed and name.endswith(".whl"):
        new_name, members = _relabelled(name, blob, members, job)
    target = source.with_name(new_name) if job.output is None else job.output / new_name
    staged = None
    if changed:
        _write(staged := job.staging.new(folder), members)
        _read_back(staged, members, job)
    elif job.output:
        staged = job.staging.write(folder, blob.chunks(CHUNK_BYTES))
    if staged and not job.dry_run and (job.output or target != source):
        refuse_to_replace(staged, target)
    download = staged.stat().st_size if staged else blob.size
    installed = sum(member.info.file_size for member in members)
    savings = blob.size - download, sum(info.file_size for info in infos) - installed
    row = SlimmedFile(new_name if job.dry_run else str(target), download, installed, *savings, name)

    def finish() -> list[SlimmedFile]:
        if staged and not job.dry_run:
            put_in_place(staged, target, None if job.output else source)
            if job.output is None and target != source:
                source.unlink()
        return [row] if staged or job.dry_run else []

    return Prepared(inspection, finish)


def _slim(
    archive: str, blob: Blob, info: zipfile.ZipInfo, job: SlimJob
) -> tuple[Inspection, _Member | None]:
    chunks, head = _unpacked(blob, info, job), b""
    while len(head) < HEAD_BYTES and (chunk := next(chunks, None)) is not None:
        head += chunk
    found, member = Inspection(), None
    if format_name := identify(head):
        path = job.staging.write(job.scratch, chain([head], chunks))
        content = Blob.at(path)
        path.unlink()
        label = f"{archive}: {clean(info.filename)}"
        found, fatbins = inspect_member(label, content, format_name, job.keeping)
        if fatbins:
            library = slim_library(content, fatbins, job.keeping)
            library.promise.check(library.blob)
            member = _packed(info, library.blob, job)
    for _ in chunks:  # to find damage
        pass
    job.advance(info.compress_size)
    return found, member


def _unpacked(blob: Blob, info: zipfile.ZipInfo, job: SlimJob) -> Iterator[bytes]:
    member, crc = ZipMember.of(blob, info, clean(info.filename)), 0
    for chunk in member.chunks():
        crc = isal_zlib.crc32(chunk, crc)
        job.advance(0)
        yield chunk
    member.finish(crc)


def _packed(old: zipfile.ZipInfo, content: Blob, job: SlimJob) -> _Member:
    info, packed = copy.copy(old), content
    if info.compress_type != zipfile.ZIP_STORED:
        path = job.staging.write(job.scratch, deflate(content, job.blocks))
        packed = Blob.at(path)
        path.unlink()
    info.file_size, info.compress_size, info.CRC = content.size, packed.size, 0
    for chunk in content.chunks(CHUNK_BYTES):
        info.CRC = isal_zlib.crc32(chunk, info.CRC)
    return _Member(info, packed, records.entry_of(content.chunks(CHUNK_BYTES)))


def _relabelled(
    name: str, blob: Blob, members: list[_Member], job: SlimJob
) -> tuple[str, list[_Member]]:
    """The wheel's new name, and its members with their new metadata."""
    infos = {member.info.filename: member.info for member in members}
    homes = [path for path in infos if path.endswith(".dist-info/RECORD") and path.count("/") == 1]
    if len(homes) != 1 or name.count("-") < 4:
        raise UnreadableError("it is named as a wheel, but lacks a wheel's tags or its RECORD")
    home, (new_name, tag) = homes[0].removesuffix("RECORD"), records.tagged(name, job.keeping)

    def read(filename: str) -> bytes:
        info = infos.get(home + filename)
        if info and info.file_size > _MOST_METADATA_BYTES:
            raise MalformedError(f"its {filename} is too large")
        return b"".join(_unpacked(blob, info, job)) if info else b""

    def new(filename: str, data: bytes) -> _Member:
        info = copy.copy(infos[homes[0]])
        info.filename = info.orig_filename = home + filename
        return _packed(info, Blob.of(data), job)

    replaced = [home + each for each in ("WHEEL", records.MARK, "RECORD", *_SIGNATURES)]
    members = [member for member in members if member.info.filename not in replaced]
    mark = records.new_mark(read(records.MARK), job.keeping, {name: sha256_of(blob)})
    members += [new("WHEEL", records.with_build_tag(read("WHEEL"), tag)), new(records.MARK, mark)]
    entries = {member.info.filename: member.entry for member in members if member.entry}
    return new_name, [*members, new("RECORD", records.updated_record(read("RECORD"), entries))]


def _write(path: Path, members: Iterable[_Member]) -> None:
    """`zipfile` cannot take packed bytes, so it is given only their headers."""
    with path.open("xb") as file, zipfile.ZipFile(file, "w") as archive:
        for member in members:
            info = copy.copy(member.info)
            info.flag_bits &= ~_HAS_DESCRIPTOR
            info.extra, info.header_offset = b"", file.tell()
            file.write(
                info.FileHeader(max(info.file_size, info.compress_size) > zipfile.ZIP64_LIMIT)
            )
            for chunk in member.packed.chunks(CHUNK_BYTES):
                file.write(chunk)
            archive.filelist.append(info)
        archive.start_dir = file.tell()


def _read_back(path: Path, members: list[_Member], job: SlimJob) -> None:
    blob = Blob.at(path)
    infos = read_directory(cast(IO[bytes], BlobReader(blob)))

    def is_intact(info: zipfile.ZipInfo, member: _Member) -> bool:
        """A changed one must unpack to what was checked; any other must be packed as it was."""
        if member.entry is None:
            sides = (each.chunks(CHUNK_BYTES) for each in (member_data(blob, info), member.packed))
            return all(first == second for first, second in zip(*sides, strict=True))
        return records.entry_of(_unpacked(blob, info, job)) == member.entry

    if len(infos) != len(members) or not all(job.files.map(is_intact, infos, members)):
        raise BrokenPromiseError("the result does not read back as it was written")
