"""Documents kept on disk between runs. What was used longest ago goes when the folder is full.

Losing an entry only costs time, so a folder that cannot be used is no error.
"""

import hashlib
import os
import secrets
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec
import platformdirs
import zstandard

from sizetrack import environment

T = TypeVar("T")

_SUFFIX = ".sizetrack-cache"


def folder() -> Path:
    if named := environment.text("SIZETRACK_CACHE"):
        return Path(named).expanduser()
    home = environment.text("SIZETRACK_HOME")
    return Path(home, "cache").expanduser() if home else platformdirs.user_cache_path("sizetrack")


def limit() -> int:
    return environment.size("SIZETRACK_CACHE_SIZE", "1GB")


def load(key: tuple[object, ...], kind: type[T]) -> T | None:
    path = _path(key)
    if limit():
        with suppress(OSError, zstandard.ZstdError, msgspec.MsgspecError):
            document = msgspec.msgpack.decode(zstandard.decompress(path.read_bytes()), type=kind)
            path.touch()
            return document
    return None


def store(key: tuple[object, ...], document: object) -> None:
    if not limit():
        return
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True, threads=4)
    draft = folder() / f"{secrets.token_hex(8)}{_SUFFIX}"
    with suppress(OSError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.write_bytes(compressor.compress(msgspec.msgpack.encode(document)))
        os.replace(draft, _path(key))
    trim(limit())


def used_bytes() -> int:
    return sum(size for _, size, _ in _entries())


def trim(most_bytes: int) -> None:
    """Only the cache's own files are ever deleted, whatever else is in its folder."""
    kept = 0
    for _, size, path in sorted(_entries(), reverse=True):
        kept += size
        if kept > most_bytes or not most_bytes:
            with suppress(OSError):
                os.unlink(path)


def _entries() -> list[tuple[float, int, str]]:
    found = []
    with suppress(OSError), os.scandir(folder()) as entries:
        for entry in entries:
            if entry.name.endswith(_SUFFIX):
                with suppress(OSError):  # another process has just removed it
                    found.append((entry.stat().st_mtime, entry.stat().st_size, entry.path))
    return found


def _path(key: tuple[object, ...]) -> Path:
    return folder() / f"{hashlib.sha256(repr((_program(), key)).encode()).hexdigest()}{_SUFFIX}"


@cache
def _program() -> str:
    """Every answer also depends on our code and tables, and on the libraries installed with us."""
    digest = hashlib.sha256(sys.version.encode())
    for parent, _, names in sorted(os.walk(Path(__file__).parent)):
        for name in sorted(name for name in names if name.endswith((".py", ".toml"))):
            digest.update(Path(parent, name).read_bytes())
    for library in sorted(Path(msgspec.__file__).parents[1].glob("*.dist-info")):
        digest.update(library.name.encode())
    return digest.hexdigest()
