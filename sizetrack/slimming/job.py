"""What all the inputs of one slimming share, and what each gives."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor
from dataclasses import dataclass, field
from pathlib import Path

from sizetrack.model.gpus.keeping import Keeping
from sizetrack.model.slimmed import SlimmedFile
from sizetrack.slimming.library import Inspection
from sizetrack.slimming.staging import Staging


@dataclass(frozen=True)
class SlimJob:
    keeping: Keeping
    output: Path | None  # None in place, and in a dry run
    dry_run: bool
    scratch: Path
    staging: Staging
    files: Executor  # one task for each binary
    blocks: Executor  # short tasks, which those wait for
    on_progress: Callable[[int], None]
    stopped: threading.Event = field(default_factory=threading.Event)

    def advance(self, size: int) -> None:
        """So many more bytes of the input are done. Long work also learns here that it is over."""
        if self.stopped.is_set():
            raise CancelledError
        self.on_progress(size)

    def folder_for(self, source: Path) -> Path:
        return self.scratch if self.dry_run else self.output or source.parent


@dataclass(frozen=True)
class Prepared:
    """Nothing of an input has changed until `finish` is called."""

    inspection: Inspection
    finish: Callable[[], list[SlimmedFile]]
