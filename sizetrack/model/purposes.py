"""The table by which files are known for what they are for: `purposes.toml`."""

import fnmatch
import re
from functools import cache, lru_cache
from importlib.resources import files

import msgspec

GENERATED = "generated sources"
SOURCES = "C and C++ sources"
ARCHIVES = "static archives"
OTHER_PYTHONS = "extensions for other Pythons"
TESTS = "tests"
HEADERS = "headers"
BUILT_DOCS = "built docs"
DEBUG_FILES = "debug symbol files"
DATA = "data files"


class Purpose(msgspec.Struct, forbid_unknown_fields=True):
    one: str = ""
    folders: list[str] = []
    top: list[str] = []
    names: list[str] = []
    remedy: str = ""
    harm: str = ""
    catch: str = ""


@cache
def load_purposes() -> dict[str, Purpose]:
    table = files(__package__).joinpath("purposes.toml").read_bytes()
    return msgspec.toml.decode(table, type=dict[str, Purpose])


def purpose_of(path: str) -> tuple[str, str]:
    """The entry that fits, and the folder by which it does, if any. Both are empty if none."""
    folder, _, name = path.rpartition("/")
    rank, home = _by_folder(folder)
    rank_by_name = _first_fit("names", name)
    if rank_by_name < rank:
        rank, home = rank_by_name, ""
    return (*load_purposes(), "")[rank], home


def is_spare(path: str) -> bool:
    """Whether its purpose is one that a build can often do without."""
    return bool(load_purposes().get(purpose_of(path)[0], Purpose()).remedy)


@lru_cache(maxsize=4096)
def _by_folder(folder: str) -> tuple[int, str]:
    parts = folder.split("/")
    fits = [(_first_fit("folders", part), depth) for depth, part in enumerate(parts, 1)]
    rank, depth = min([*fits, (_first_fit("top", parts[0]), 1)])
    return rank, "/".join([*parts[:depth], ""]) if rank < len(load_purposes()) else ""


def _first_fit(key: str, name: str) -> int:
    match = _pattern(key).match(name)
    return match.lastindex - 1 if match and match.lastindex else len(load_purposes())


@cache
def _pattern(key: str) -> re.Pattern[str]:
    """With one group for each entry."""
    globs = (getattr(purpose, key) for purpose in load_purposes().values())
    groups = ("|".join(map(fnmatch.translate, each)) or "(?!)" for each in globs)
    return re.compile("|".join(f"({group})" for group in groups), re.IGNORECASE)
