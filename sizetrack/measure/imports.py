"""Which folders of tests, docs or examples a package imports, and so cannot do without.

Python's files are read as text. Nothing in them is run.
"""

import re
from collections.abc import Iterator
from functools import cache

from sizetrack.model.purposes import load_purposes, purpose_of

_MOST_BYTES, _LONGEST_LINE = 2**20, 400
_IMPORT = re.compile(rb"import[ \t]+(\([^()]{0,4000}\)|[^\n#]{1,400})")
_FROM = re.compile(rb"[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?")
_NAME = re.compile(rb"[\w.]+")


def is_module(path: str, size: int) -> bool:
    return path.endswith(".py") and size <= _MOST_BYTES


def imported_by(path: str, source: bytes) -> set[str]:
    """Folders end in a slash. A single test module is given by its path."""
    if purpose_of(path)[0]:
        return set()  # it is itself a test or an example
    found = set()
    for module in set(_modules(path, source)):
        if folder := purpose_of(f"{module}/")[1]:
            found.add(folder)
        elif "test" in module and purpose_of(f"{module}.py")[0]:
            found.add(f"{module}.py")
    return found


def _modules(path: str, source: bytes) -> Iterator[str]:
    """As paths without a suffix. A name that is imported from a package may be a module."""
    is_telling = _telling_words().search
    for match in _IMPORT.finditer(source):
        earliest = max(match.start() - _LONGEST_LINE, 0)
        line = source.rfind(b"\n", earliest, match.start()) + 1 or earliest
        if not is_telling(source[line : match.end()].lower()):
            continue
        if opening := _FROM.fullmatch(source, line, match.start()):
            dots, package = opening.groups(b"")
            start = [*path.split("/")[: -len(dots)], *package.decode().split(".")]
            for name in _NAME.findall(match[1]):
                yield "/".join(filter(None, [*start, *name.decode().split(".")]))


@cache
def _telling_words() -> re.Pattern[bytes]:
    """Nearly all imports hold none of these, and need no closer look."""
    globs = (glob for each in load_purposes().values() for glob in (*each.folders, *each.top))
    words = {
        "test",
        *(max(re.findall("[a-z]+", glob.lower()), key=len) for glob in globs if "." not in glob),
    }
    shortest = (word for word in words if not any(other in word for other in words - {word}))
    return re.compile("|".join(sorted(shortest)).encode())
