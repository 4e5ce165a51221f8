"""Measuring as the task of a worker process that has a limit on its memory."""

import sys

import msgspec

from sizetrack.errors import RetryableError, UnreadableError
from sizetrack.measure.build import measure_file
from sizetrack.measure.pool import tell


def measure_within(memory: int, path: str, filename: str, signatures: str) -> bytes:
    """The report as JSON, which is quicker to send. Its own processes inherit the limit."""
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    try:
        report = measure_file(
            path, filename=filename, signatures=signatures, progress=tell, reuse=True
        )
    except UnreadableError as error:
        if isinstance(error.__cause__, OSError):  # the machine is at fault, and not the file
            raise RetryableError(str(error)) from error
        raise
    return msgspec.json.encode(report)
