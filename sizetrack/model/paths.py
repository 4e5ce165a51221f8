"""Member paths without the parts that change from build to build."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from sizetrack.errors import SizetrackError
from sizetrack.model.grouping import grouped
from sizetrack.model.report import Binary, File, Report, Size, sum_sizes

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
_WEB_ASSET = re.compile(r"\.([cm]?js|css|map|wasm|woff2?|ttf|svg)$")
_HEX_HASH = re.compile(
    r"(^|[-._])(?=[0-9]{0,63}[a-f])[0-9a-f]{8,64}(?=\.)|\.(?=[a-f]{0,5}[0-9])[0-9a-f]{6,7}(?=\.)"
)
_BUNDLER_HASH = re.compile(
    rf"{_HEX_HASH.pattern}|([-.](?=[\w-]{{0,7}}[0-9A-Z])[\w-]{{8}}){{1,4}}(?=\.)"
)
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


def goes_by(path: str, pattern: str) -> bool:
    """`pattern` is a name, a path or a glob."""
    paths = (path, stable_path(path))
    names = (*paths, *(each.rpartition("/")[2] for each in paths))
    return any(name == pattern or fnmatchcase(name, pattern) for name in names)


def matching(binaries: Sequence[Binary], pattern: str) -> list[Binary]:
    """A hash or version in the pattern counts only if some binary has it."""
    exact = [binary for binary in binaries if goes_by(binary.path, pattern)]
    return exact or [binary for binary in binaries if goes_by(binary.path, stable_path(pattern))]


def binaries_named(report: Report, pattern: str) -> list[Binary]:
    if found := matching(report.binaries, pattern):
        return found
    raise SizetrackError(f"{report.filename} has no binary named {pattern}.")


def python_of(path: str) -> str:
    """The CPython that an extension's name says it is for, as `cp38`; empty if none."""
    match = _CPYTHON.search(path.rpartition("/")[2])
    return f"cp{match[1]}" if match else ""


def is_extension(path: str) -> bool:
    """A module that Python imports, by the tag in its name."""
    return path.endswith(".pyd") or _ABI_TAG.search(path.rpartition("/")[2]) is not None


def without_content_hash(path: str) -> str:
    """`index-AAAA1111.js` is `index.js`. Empty for a name that holds no hash."""
    folder, slash, name = stable_path(path).rpartition("/")
    plain = (_BUNDLER_HASH if _WEB_ASSET.search(name) else _HEX_HASH).sub("", name)
    return "" if plain == name else folder + slash + plain


def short_name(path: str) -> str:
    """For sentences: `cupy/cub.cpython-38-x86_64-linux-gnu.so` is `cub.so`."""
    return path if path.endswith("/") else _ABI_TAG.sub("", path.rpartition("/")[2])


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Each path's short name, with as many folders as tell it from the others."""
    rivals = grouped(dict.fromkeys(paths), short_name)
    return {path: name for same in rivals.values() for path, name in tell_apart(same, {}).items()}


def tell_apart(paths: list[str], same_as: dict[str, str]) -> dict[str, str]:
    """The shortest ending of each path that no other thing has; at the worst, all of it."""
    found: dict[str, str] = {}
    for depth in range(max(path.count("/") for path in paths) + 1):
        for name_of in (short_name, lambda path: path.rpartition("/")[2]):
            endings = {p: "/".join([*p.split("/")[-depth - 1 : -1], name_of(p)]) for p in paths}
            things = defaultdict(set)
            for path, ending in endings.items():
                things[ending].add(same_as.get(path, path))
            for path, ending in endings.items():
                if len(things[ending]) == 1:
                    found.setdefault(path, ending)
            if len(found) == len(paths):
                return found
    return {path: found.get(path, path) for path in paths}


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
