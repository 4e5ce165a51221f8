"""Whether the disks are full."""

import errno
import os
import shutil

from django.conf import settings

from sizetrack.sizes import format_size

_LEAST_FREE = 2**24
# Errors come as text from the measuring process, from SQLite and from Postgres.
_NO_ROOM = (
    *(os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT)),
    *("not enough room", "disk is full"),
)


def disk_trouble() -> str:
    """A sentence, or nothing if there is room."""
    for name, folder in (("data", settings.HOME), ("scratch", settings.SCRATCH)):
        try:
            free = shutil.disk_usage(folder).free
        except OSError as error:
            return f"The {name} folder cannot be used: {error.strerror}."
        if free < _LEAST_FREE:
            return (
                f"The disk of the {name} folder is full: {format_size(free)} is free. "
                "Builds wait until there is room."
            )
    return ""


def says_no_room(message: str) -> bool:
    return any(words in message for words in _NO_ROOM)
