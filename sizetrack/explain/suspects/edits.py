"""What a patch really changes, without its comments and its layout."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property

from sizetrack.explain.suspects.clone import Patch
from sizetrack.text import clean, shorten

# Comments, blank lines, checks that the compiler makes, and the closing lines of CMake, which may
# repeat their condition. None of them becomes a byte.
_INERT = re.compile(
    r"\s*(//|/\*|\*[ /]|\*$|#(?!\s*(include|define|undef|if|el|endif|pragma))|static_assert|$"
    r"|(?i:else|end(if|foreach|function|macro|while))\s*\(.*\)\s*$)"
)
_TRAILING_COMMENT = re.compile(r"\s(//|#\s|/\*).*")
_COMMAND = re.compile(r"^\s*[A-Z_]+(?=\s*\()")
_TOKEN = re.compile(r"\w+|[-+*/<>=!&|^%]")
_CONSTANT = re.compile(r"#\s*define\s+(\w+)|\bconst(?:expr)?\b[^=;(\n]{1,80}?(\w+)\s*=")
_LONGEST_LINE = 120


class Edit:
    def __init__(self, patch: Patch) -> None:
        is_cmake = patch.path.endswith(("CMakeLists.txt", ".cmake"))
        self.added, self.removed = (_code(each, is_cmake) for each in (patch.added, patch.removed))
        self.tokens = _tokens(self.added), _tokens(self.removed)
        self.changed = (self.tokens[0] - self.tokens[1]) + (self.tokens[1] - self.tokens[0])

    @property
    def sets_a_constant(self) -> bool:
        now, was = (set(_CONSTANT.findall("\n".join(e))) for e in (self.added, self.removed))
        return bool(now & was)

    def matches(self, pattern: re.Pattern[str]) -> tuple[Counter[str], Counter[str]]:
        """In the added lines, and in the removed."""
        now, was = (
            Counter(match[0] for line in lines for match in pattern.finditer(line))
            for lines in (self.added, self.removed)
        )
        return now, was

    def line(self, is_telling: Callable[[str], object] = bool) -> str:
        """The first changed line that is telling, with its sign; empty if none."""
        found = next((line for line in self._changed_lines if is_telling(line)), "")
        return shorten(clean(found), _LONGEST_LINE)

    @cached_property
    def _changed_lines(self) -> list[str]:
        sides = ("+", self.added, set(self.removed)), ("-", self.removed, set(self.added))
        return [
            f"{sign} {line}"
            for sign, lines, others in sides
            for line in lines
            if line not in others and not self.changed.keys().isdisjoint(_TOKEN.findall(line))
        ]


def _code(lines: list[str], is_cmake: bool) -> list[str]:
    """CMake's commands have no letter case."""
    kept = (_TRAILING_COMMENT.sub("", line).strip() for line in lines if not _INERT.match(line))
    return [_COMMAND.sub(lambda m: m[0].lower(), line) if is_cmake else line for line in kept]


def _tokens(lines: list[str]) -> Counter[str]:
    return Counter(_TOKEN.findall("\n".join(lines)))
