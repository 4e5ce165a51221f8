"""Progress on stderr: a bar in a terminal, a line now and then in a log, nothing for quick work."""

import sys
import threading
import time
from typing import TYPE_CHECKING

from sizetrack.text import clean, shorten

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 0.5
_LOG_SECONDS = 5.0
_BAR_SECONDS = 0.1


def notify(text: str) -> None:
    print(f"sizetrack: {clean(text)}", file=sys.stderr, flush=True)


class ProgressBar:
    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._due = time.monotonic() + (_QUIET_SECONDS if self._terminal else _LOG_SECONDS)
        self._lock = threading.Lock()
        self._bar: Progress | None = None

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def update(self, what: str, share: float) -> None:
        """May be called from any thread, and very often."""
        if time.monotonic() < self._due:
            return
        with self._lock:
            self._due = time.monotonic() + (_BAR_SECONDS if self._terminal else _LOG_SECONDS)
            if not self._terminal:
                print(f"{clean(what)}: {share:.0%}", file=sys.stderr, flush=True)
                return
            bar = self._bar = self._bar or _new_bar()
            bar.update(bar.task_ids[0], description=shorten(clean(what), 60), completed=share)
            bar.refresh()

    def clear(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


def _new_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
    bar.add_task("", total=1)
    bar.start()
    return bar
