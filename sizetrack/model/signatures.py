"""The table by which libraries are recognised: `signatures.toml`, plus a project's additions."""

import hashlib
import re
import tomllib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.resources import files
from pathlib import Path

import msgspec

from sizetrack.errors import SizetrackError
from sizetrack.model.names import family
from sizetrack.model.paths import stable_name
from sizetrack.model.report import ANALYSER

_NAME = re.compile(r"\w[\w .+-]{0,63}")
_NOTHING = re.compile("(?!)")


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    files: list[str] = []
    folders: list[str] = []
    packages: list[str] = []
    kernels: list[str] = []
    hints: list[str] = []
    symbols: list[str] = []
    strings: list[str] = []
    carries: list[str] = []


@dataclass(frozen=True)
class Signature:
    name: str
    files: re.Pattern[str]
    folders: re.Pattern[str]
    packages: re.Pattern[str]
    kernels: re.Pattern[str]
    hints: re.Pattern[str]
    symbols: re.Pattern[str]
    strings: tuple[bytes, ...]
    carries: frozenset[str]


@dataclass(frozen=True)
class Signatures:
    libraries: tuple[Signature, ...]
    analyser: str  # differs between tables, so that their reports are not taken as like for like
    additions: str  # as `load_signatures` was given them

    def __reduce__(self) -> tuple[object, ...]:
        """A process compiles the patterns once, however many tasks it is sent."""
        return load_signatures, (self.additions,)

    def of_file(self, path: str) -> str:
        """The library that a path or soname names; empty if none."""
        folder, _, name = path.rpartition("/")
        name = stable_name(name)
        if library := next((s.name for s in self.libraries if s.files.match(name)), ""):
            return library
        return next((s.name for s in self.libraries if s.folders.search(f"/{folder}/")), "")

    def has_package(self, library: str) -> bool:
        return any(s.name == library and s.packages != _NOTHING for s in self.libraries)

    def of_symbols(self, symbols: list[str]) -> list[str]:
        """The library that each host symbol belongs to; empty where none."""
        families = list(map(family, symbols))
        libraries = {
            name: next(s.name for s in self.libraries if s.symbols.match(name))
            for name in filter(self._any_symbol.match, set(families))
        }
        return [libraries.get(name, "") for name in families]

    @cached_property
    def _any_symbol(self) -> re.Pattern[str]:
        return re.compile(
            "|".join(s.symbols.pattern for s in self.libraries if s.symbols != _NOTHING)
        )

    @cached_property
    def with_kernels(self) -> list[Signature]:
        return [s for s in self.libraries if (s.kernels, s.hints) != (_NOTHING, _NOTHING)]

    def of_package(self, name: str) -> str:
        return next((s.name for s in self.libraries if s.packages.match(name.lower())), "")


@lru_cache(maxsize=16)
def load_signatures(additions: str = "") -> Signatures:
    """`additions` is TOML like the built-in table; a known name extends that library."""
    entries = _parse(files(__package__).joinpath("signatures.toml").read_text("utf-8"))
    added = _parse(additions)
    for name, extra in added.items():
        entry = entries.setdefault(name, _Entry())
        for key in extra.__struct_fields__:
            getattr(entry, key).extend(getattr(extra, key))
    digest = hashlib.sha256(msgspec.json.encode(added)).hexdigest()[:8]
    return Signatures(
        tuple(_compile(name, entry) for name, entry in entries.items()),
        f"{ANALYSER}+{digest}" if added else ANALYSER,
        additions,
    )


def _parse(text: str) -> dict[str, _Entry]:
    try:
        return msgspec.convert(tomllib.loads(text.removeprefix("\ufeff")), dict[str, _Entry])
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise SizetrackError(f"The signatures cannot be read: {error}.") from error


def _compile(name: str, entry: _Entry) -> Signature:
    if not _NAME.fullmatch(name):
        raise SizetrackError(f"{name!r} cannot name a library: use letters, digits and spaces.")

    def either(patterns: list[str]) -> re.Pattern[str]:
        if not patterns:
            return _NOTHING
        try:
            return re.compile("|".join(f"(?:{pattern})" for pattern in patterns))
        except re.error as error:
            raise SizetrackError(f"A pattern of {name} is not valid: {error.msg}.") from error

    return Signature(
        name,
        either(entry.files),
        either([f"/(?:{folder})/" for folder in entry.folders]),
        either(entry.packages),
        either(entry.kernels),
        either(entry.hints),
        either(entry.symbols + [p for p in entry.kernels if p.endswith("::")]),
        tuple(text.encode() for text in entry.strings if text),
        frozenset(entry.carries),
    )


def read_signatures(path: str | None) -> str:
    try:
        return Path(path).read_text("utf-8") if path else ""
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", "it is not UTF-8")
        raise SizetrackError(f"Cannot read the signatures in {path}: {reason}.") from error
