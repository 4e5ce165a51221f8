"""Measure a wheel while it is being downloaded."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sizetrack.measure.archives.arriving import Arrival
from sizetrack.measure.build import measure_arriving
from sizetrack.measure.report import Report


class HeadStart:
    def __init__(
        self, path: Path, size: int, filename: str, signatures: str, trials: bool = True
    ) -> None:
        self._arrival, self._thread = Arrival(path.open("rb"), size), ThreadPoolExecutor(1)
        self._report = self._thread.submit(
            measure_arriving, self._arrival, filename, signatures, trials
        )

    def finish(self) -> Report | None:
        """Call it once the download has ended, well or not. None if `measure_file` must tell."""
        self._arrival.is_over.set()
        with self._arrival.file as file, self._thread:
            is_whole = os.fstat(file.fileno()).st_size == self._arrival.size
            return self._report.result() if is_whole else None
