"""Member paths without the parts that change from build to build."""

import re
from collections.abc import Iterable
from functools import lru_cache

from sizetrack.measure.report import File, Size, sum_sizes

TOP_LEVEL = "(top level)"

_FOLDER_RULES = [
    (re.compile(r"^[^/]+-[^/]+\.(dist-info|data|egg-info)(?=/|$)"), r"*.\1"),
    (re.compile(r"^[^/]+\.libs(?=/|$)"), "*.libs"),
    (re.compile(r"(^|/)python3\.[0-9]+t?(?=/|$)"), r"\1python3.*"),
    (re.compile(r"/[^/]+-[^/]+\.(dist-info|egg-info)(?=/|$)"), r"/*.\1"),
]
_ABI_TAG = re.compile(r"\.(cpython-[^.]+|cp3[0-9]+t?-[^.]+|pypy[0-9]+-[^.]+|abi3t?)(?=\.)")
_CPYTHON = re.compile(r"\.(?:cpython-|cp)(3[0-9]+t?)[a-z]*-")
_NAME_RULES = [
    # auditwheel's and delvewheel's hashes, which stack when a wheel is repaired twice
    (re.compile(r"(-(?:[0-9a-f]{8}|[0-9a-f]{32}))+(?=\.)"), ""),
    (_ABI_TAG, ""),
    (re.compile(r"(\.[0-9]+)*\.(so|dylib)(\.[0-9]+[a-z]?)*$"), r".\2"),
    (re.compile(r"(?<=64)(_[0-9]+)+(?=\.dll$)"), ""),
]
_SITE_PACKAGES = re.compile(r"^(?:lib/python3\.\*|Lib)/site-packages/")


@lru_cache(maxsize=2**16)
def stable_path(path: str) -> str:
    """The key under which a file is looked for in another build. Keys can collide."""
    folder, slash, name = path.rpartition("/")
    return _stable_folder(folder) + slash + stable_name(name)


def stable_name(name: str) -> str:
    for pattern, replacement in _NAME_RULES:
        name = pattern.sub(replacement, name)
    return name


def python_of(path: str) -> str:
    """The CPython that an extension's name says it is for, as `cp38`; empty if none."""
    match = _CPYTHON.search(path.rpartition("/")[2])
    return f"cp{match[1]}" if match else ""


def short_name(path: str) -> str:
    """For sentences: `cupy/cub.cpython-38-x86_64-linux-gnu.so` is `cub.so`."""
    return path if path.endswith("/") else _ABI_TAG.sub("", path.rpartition("/")[2])


def folder_of(path: str) -> str:
    """The folder that a file is counted under: two levels deep."""
    return _counted_folder(path.rpartition("/")[0])


@lru_cache(maxsize=4096)
def _counted_folder(folder: str) -> str:
    folder = _SITE_PACKAGES.sub("", _stable_folder(folder))
    return "/".join(folder.split("/")[:2]) + "/" if folder else TOP_LEVEL


def roll_up(files: Iterable[File]) -> dict[str, Size]:
    return sum_sizes((folder_of(file.path), file) for file in files)


@lru_cache(maxsize=4096)
def _stable_folder(folder: str) -> str:
    for pattern, replacement in _FOLDER_RULES:
        folder = pattern.sub(replacement, folder)
    return folder
