"""Large temporary files, which are given up without waiting for the disk to free them."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


@contextmanager
def scratch_path() -> Iterator[Path]:
    """A name in a folder of its own. Both are deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="sizetrack-") as folder:
        yield (path := Path(folder, "download"))
        with suppress(OSError), path.open("rb") as file:
            path.unlink()
            close_without_waiting(file)


def close_without_waiting(file: IO[bytes]) -> None:
    """Whoever closes a deleted file last waits for that: half a second a gigabyte, on some disks.

    A thread would still hold up our exit, so `cat` holds the file until we have closed it.
    """
    try:
        keeper = subprocess.Popen(
            ["/bin/cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[file.fileno()] if os.name == "posix" else [],
        )
    except OSError:
        file.close()
        return
    assert keeper.stdin
    with keeper.stdin:
        file.close()
    threading.Thread(target=keeper.wait, daemon=True).start()
