"""Download a file, and give its measuring a head start."""

from pathlib import Path

from sizetrack.cli.progress import ProgressBar
from sizetrack.measure.head_start import HeadStart
from sizetrack.measure.report import Report
from sizetrack.net.download import download
from sizetrack.sources.places import Offer


def download_measuring(
    offer: Offer, target: Path, bar: ProgressBar, signatures: str, trials: bool
) -> Report | None:
    """None if the file is there, but has still to be measured."""
    entry = offer.entry
    assert offer.client
    started: HeadStart | None = None

    def progress(done: int, total: int | None) -> None:
        nonlocal started
        bar.update(f"Downloading {entry.filename}", done / total if total else 0)
        if started is None and total:
            started = HeadStart(target, total, entry.filename, signatures, trials)

    try:
        download(offer.client, entry.url, target, entry.size, progress)
    finally:
        report = started.finish() if started else None
    return report
