"""What sizetrack refuses to read. Each bound is far above any real build."""

from sizetrack.errors import LimitError
from sizetrack.sizes import format_size
from sizetrack.text import clean, shorten

MAX_INSTALLED_BYTES = 64 * 2**30
MAX_MEMBERS = 500_000
MAX_PATH_LENGTH = 4096
MAX_IMAGE_BYTES = 2**30
MAX_TABLE_BYTES = 2**30
MAX_SYMBOL_LENGTH = 16_000
MAX_OPENED_IMAGE_BYTES = 2**28  # a larger one is counted, but its kernels are not listed
MAX_KERNELS_IN_IMAGE = 200_000
# A build's GPU images are expanded up to this many times its download size, and this much more.
EXPANSION_RATIO, EXPANSION_BASE = 400, 2**28
TOO_EXPANSIVE = "it would expand past the limit for a file of this size"


class Allowance:
    """The bytes of GPU images that one binary may still expand."""

    def __init__(self, download_bytes: int, archive_bytes: int) -> None:
        share = min(download_bytes / max(archive_bytes, 1), 1)
        self._left = download_bytes * EXPANSION_RATIO + share * EXPANSION_BASE

    def take(self, size: int) -> bool:
        if size > self._left:
            return False
        self._left -= size
        return True


def check_member(path: str, members: int, installed_bytes: int) -> None:
    """Check one more member against the bounds; the counts include it."""
    if len(path) > MAX_PATH_LENGTH:
        raise LimitError(
            f"the name of member {shorten(clean(path), 60)} has {len(path):,} characters, "
            f"over the limit of {MAX_PATH_LENGTH:,}"
        )
    if members > MAX_MEMBERS:
        raise LimitError(f"it has more members than the limit of {MAX_MEMBERS:,}")
    if installed_bytes > MAX_INSTALLED_BYTES:
        raise LimitError(
            f"it would install more than the limit of {format_size(MAX_INSTALLED_BYTES)}"
        )
