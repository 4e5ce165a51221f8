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
