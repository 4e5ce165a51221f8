"""Measure a wheel while it is being downloaded."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from sizetrack.cli.progress import ProgressBar
from sizetrack.measure.archives.arriving import Arrival
from sizetrack.measure.build import measure_arriving
from sizetrack.measure.report import Report
from sizetrack.net.download import download
from sizetrack.sources.places import Offer


def download_measuring(
    offer: Offer, target: Path, bar: ProgressBar, signatures: str, trials: bool
) -> Report | None:
    """None if the file is there, but has still to be measured."""
    entry = offer.entry
    assert offer.client
    started: tuple[Arrival, Future[Report | None]] | None = None
    with ExitStack() as stack:

        def progress(done: int, total: int | None) -> None:
            nonlocal started
            bar.update(f"Downloading {entry.filename}", done / total if total else 0)
            if started is None and total and entry.filename.endswith((".whl", ".zip")):
                arrival = Arrival(stack.enter_context(target.open("rb")), total)
                pool = stack.enter_context(ThreadPoolExecutor(1))
                stack.callback(arrival.end)
                started = (
                    arrival,
                    pool.submit(measure_arriving, arrival, entry.filename, signatures, trials),
                )
            if started:
                started[0].advance(done)

        download(offer.client, entry.url, target, entry.size, progress)
    return started[1].result() if started else None
