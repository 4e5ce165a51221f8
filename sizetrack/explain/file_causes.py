"""Causes that need no look inside a binary: copies, and files that are not binaries."""

from sizetrack.explain.comparison import Kind
from sizetrack.explain.ledger import Entry, Ledger
from sizetrack.explain.pairing import F, Pairing, pair_files
from sizetrack.measure.paths import folder_of
from sizetrack.measure.report import File, Report, Size

# A file this large is a cause by itself; smaller ones are told by folder.
_NOTABLE_BYTES = 10**6


def post_copies(ledger: Ledger, pairing: Pairing[F]) -> None:
    for sign, leftovers in ((-1, pairing.gone), (1, pairing.new)):
        for copy, original in leftovers.copies:
            entry = _whole(copy, sign, note=f"same as {original.path}")
            ledger.post("duplicate_files", copy.path, entry)


def post_other_files(ledger: Ledger, old: Report, new: Report) -> None:
    if old.files is None or new.files is None:
        for folder in old.folders | new.folders:
            before, after = (report.folders.get(folder, Size(0, 0)) for report in (old, new))
            ledger.post("other_files", folder, _between(before, after, folder))
        return
    pairing = pair_files(old.files, new.files)
    post_copies(ledger, pairing)
    for a, b in pairing.pairs:
        if a.digest == b.digest:
            ledger.post("archive_compression", "", _between(a, b, b.path))
        else:
            ledger.post_change("other_files", folder_of(b.path), _between(a, b, b.path), [a], [b])
    unpaired: list[tuple[Kind, int, list[File]]] = [
        ("file_removed", -1, pairing.gone.unique),
        ("file_added", 1, pairing.new.unique),
    ]
    for kind, sign, files in unpaired:
        for file in files:
            subject = file.path if file.bytes >= _NOTABLE_BYTES else folder_of(file.path)
            ledger.post(kind, subject, _whole(file, sign))


def _whole(file: File, sign: int, note: str = "") -> Entry:
    return Entry(sign * file.bytes, sign * file.download_bytes, file.path, note=note)


def _between(old: File | Size, new: File | Size, where: str) -> Entry:
    return Entry(new.bytes - old.bytes, new.download_bytes - old.download_bytes, where)
