"""Keep the metadata of installed packages true while their libraries are replaced."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from sizetrack.measure.blob import Blob
from sizetrack.measure.digests import sha256_of
from sizetrack.slimming import records
from sizetrack.slimming.job import SlimJob
from sizetrack.slimming.splicing import CHUNK_BYTES
from sizetrack.slimming.staging import put_in_place


class Installation:
    def __init__(self, record_files: Iterable[Path]) -> None:
        self._records = [path for path in record_files if path.parent.suffix == ".dist-info"]

    def note_originals(self, originals: Mapping[Path, Path], job: SlimJob) -> None:
        """Before any changes. It takes each library's place, with where its old bytes lie."""
        for record, names in self._owners(originals):
            paths = (originals[path] for path in names.values())
            hashes = dict(
                zip(names, job.files.map(lambda p: sha256_of(Blob.at(p)), paths), strict=True)
            )
            mark = record.with_name(records.MARK)
            data = records.new_mark(
                mark.read_bytes() if mark.exists() else None, job.keeping, hashes
            )
            _update(record, {f"{record.parent.name}/{mark.name}": records.entry_of([data])}, job)
            put_in_place(job.staging.write(mark.parent, [data]), mark, record)

    def refresh(self, libraries: Iterable[Path], job: SlimJob) -> None:
        """Also those that an earlier run changed: it may have been killed before it got here."""
        for record, names in self._owners([path for path in libraries if path.exists()]):
            if record.with_name(records.MARK).exists():
                chunks = (Blob.at(path).chunks(CHUNK_BYTES) for path in names.values())
                _update(record, dict(zip(names, map(records.entry_of, chunks), strict=True)), job)

    def _owners(self, paths: Iterable[Path]) -> Iterator[tuple[Path, dict[str, Path]]]:
        """Each RECORD that lists some of the paths, with its names for them."""
        wanted = {os.path.realpath(path): path for path in paths}
        filenames = {path.name for path in wanted.values()}
        for record, listed in self._listed.items() if wanted else ():
            likely = (name for name in listed if name.rpartition("/")[2] in filenames)
            places = {name: os.path.realpath(record.parent.parent / name) for name in likely}
            if names := {name: wanted[place] for name, place in places.items() if place in wanted}:
                yield record, names

    @cached_property
    def _listed(self) -> dict[Path, list[str]]:
        rows = {path: records.read_record(path.read_bytes()) for path in self._records}
        return {path: [row[0] for row in each] for path, each in rows.items()}


def records_above(path: Path) -> list[Path]:
    """Of the packages that a file or folder may be a part of."""
    homes = (folder for folder in path.resolve().parents if folder.name.endswith("-packages"))
    return [record for home in homes for record in sorted(home.glob("*.dist-info/RECORD"))]


def _update(record: Path, entries: Mapping[str, list[str]], job: SlimJob) -> None:
    old = record.read_bytes()
    new = records.updated_record(old, entries)
    if records.read_record(new) != records.read_record(old):
        put_in_place(job.staging.write(record.parent, [new]), record, record)
