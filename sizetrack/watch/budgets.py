"""The budgets that a repository keeps in `[tool.sizetrack]`. Its keys are the flags of `check`."""

import difflib
import re
import tomllib
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from sizetrack.errors import SizetrackError
from sizetrack.model.archs import parse_archs
from sizetrack.model.limits import parse_limit
from sizetrack.model.quantities import Quantity
from sizetrack.sizes import parse_growth, require_unit
from sizetrack.text import cannot_open, clean, iso_date

LIMITED: tuple[Quantity, ...] = ("download", "installed", "binary", "footprint")

_MOST_GLOBS = 100

Budget = dict[str, Any]  # by a flag's name, with underscores; each value as the flag would have it


def _text(value: object) -> str:
    if isinstance(value, bool | list | dict):
        raise SizetrackError("Write one value, in quotes.")
    return str(value).strip()


def _texts(value: object) -> list[str]:
    """An arch written as 8.0, without quotes, is a number to TOML."""
    return [*map(_text, value if isinstance(value, list) else [value])]


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise SizetrackError("Write true or false, without quotes.")
    return value


def _python(value: object) -> str:
    if isinstance(value, float):
        raise SizetrackError("Write it in quotes: to TOML, 3.10 is 3.1.")
    return _text(value)


def _checked(read: Callable[[object], Any], check: Callable[[Any], object]) -> Any:
    """The value stays as it was written, as a flag's would."""

    def checked(value: object) -> Any:
        check(read(value))
        return read(value)

    return checked


def _limit(quantity: Quantity) -> Any:
    return _checked(_text, lambda text: parse_limit(require_unit(text), quantity))


_READERS: dict[str, Callable[[object], Any]] = {
    **{f"max-{quantity}": _limit(quantity) for quantity in LIMITED},
    "max-growth": _checked(_text, parse_growth),
    "require-arch": _checked(_texts, parse_archs),
    "allow-loss": _checked(_texts, parse_archs),
    "with-dependencies": _switch,
    "as-of": lambda value: iso_date(_text(value)),
    "python": _python,
    **dict.fromkeys(("baseline", "signatures", "index", "platform"), _text),
}


@dataclass(frozen=True)
class Budgets:
    base: Budget = field(default_factory=dict)
    overrides: list[tuple[list[str], Budget]] = field(default_factory=list)  # with their globs

    def of(self, filename: str) -> Budget:
        """Of several overrides that select it, the last one wins. An empty value unsets a key."""
        budget = dict(self.base)
        for globs, more in self.overrides:
            if selects(globs, filename):
                budget |= more
        return {key: value for key, value in budget.items() if value != ""}


def selects(globs: Iterable[str], filename: str) -> bool:
    return any(fnmatchcase(filename.lower(), glob.lower()) for glob in globs)


def nearest_budgets(folder: Path) -> Budgets:
    """From the pyproject.toml of this folder, or else of the nearest one above it."""
    paths = (each / "pyproject.toml" for each in (folder, *folder.parents))
    path = next((each for each in paths if each.is_file()), None)
    return read_budgets(path, must_have_some=False) if path else Budgets()


def read_budgets(path: Path, must_have_some: bool = True) -> Budgets:
    try:
        tools = tomllib.loads(path.read_text("utf-8-sig")).get("tool", {})
        return _budgets(_own_table(tools, must_have_some), path.parent)
    except OSError as error:
        raise SizetrackError(cannot_open(path, error)) from error
    except UnicodeError:
        raise SizetrackError(f"{clean(str(path))} is not saved as UTF-8.") from None
    except (SizetrackError, tomllib.TOMLDecodeError) as error:
        raise SizetrackError(f"{clean(str(path))}: {error}") from error


def _own_table(tools: object, must_have_some: bool) -> dict[str, Any]:
    tools = tools if isinstance(tools, dict) else {}
    alike = [
        name for name in tools if difflib.get_close_matches(name.lower(), ["sizetrack"], 1, 0.85)
    ]
    if misspelt := [name for name in alike if name != "sizetrack"]:
        raise SizetrackError(f"Write [tool.sizetrack], and not [tool.{misspelt[0]}].")
    table = tools.get("sizetrack", {})
    if not isinstance(table, dict) or (must_have_some and not table):
        raise SizetrackError("It has no table [tool.sizetrack] with budgets in it.")
    return table


def _budgets(table: dict[str, Any], folder: Path) -> Budgets:
    overrides, found = table.get("overrides", []), []
    if not (isinstance(overrides, list) and all(isinstance(each, dict) for each in overrides)):
        raise SizetrackError("Begin each override with [[tool.sizetrack.overrides]].")
    for override in overrides:
        budget = _budget(override, "select", folder)
        # As in cibuildwheel, one text may hold several globs.
        globs = " ".join(_texts(override.get("select", ""))).split()
        if not globs:
            raise SizetrackError("Each override needs `select`, a glob for its wheels' names.")
        if any(glob.startswith("!") for glob in globs):
            raise SizetrackError("`select` cannot leave wheels out. Add a later override for them.")
        found.append(([each for glob in globs for each in _without_braces(glob)], budget))
    return Budgets(_budget(table, "overrides", folder), found)


def _without_braces(glob: str) -> list[str]:
    """`*{manylinux,musllinux}*` is two globs."""
    parts = re.split(r"\{([^{}]*)\}", glob)
    choices = [part.split(",") if index % 2 else [part] for index, part in enumerate(parts)]
    if prod(map(len, choices)) > _MOST_GLOBS or any("{" in part for part in parts):
        raise SizetrackError(f"The braces of `{glob}` are nested, or make too many globs.")
    return ["".join(each) for each in product(*choices)]


def _budget(table: dict[str, Any], other_key: str, folder: Path) -> Budget:
    budget = {}
    for key, value in table.items():
        if key == other_key:
            continue
        if key not in _READERS:
            (nearest,) = difflib.get_close_matches(key.lower(), [*_READERS, other_key], 1, 0)
            raise SizetrackError(f"There is no key `{key}` here. Did you mean `{nearest}`?")
        try:
            budget[key.replace("-", "_")] = "" if value == "" else _READERS[key](value)
        except (SizetrackError, ArgumentTypeError) as error:
            raise SizetrackError(f"{key}: {error}") from error
    for key in ("baseline", "signatures"):  # a path starts at the file's own folder
        if budget.get(key) and _is_a_path(budget[key], folder):
            budget[key] = str(folder / budget[key])
    return budget


def _is_a_path(text: str, folder: Path) -> bool:
    """`baseline = "mypackage"` means its release, though a folder of sources has that name."""
    path = folder / text
    return path.is_file() or (path.is_dir() and ("/" in text or any(path.rglob("*.whl"))))
