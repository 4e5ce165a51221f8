"""The lines of `Requires-Dist`, of which uv reads more spellings than `packaging` does."""

import re
from contextlib import suppress
from dataclasses import dataclass

from packaging.markers import Marker
from packaging.utils import canonicalize_name
from packaging.version import Version

_LINE = re.compile(r"(?P<name>[A-Za-z0-9][\w.-]*)\s*(?:\[(?P<extras>[^\]]*)\])?(?P<rest>.*)", re.A)
_VERSIONS = re.compile(r"[\s(]*(?:[<>=!~][\w\s<>=!~.,*+-]*)?[\s)]*", re.A)
_PIN = re.compile(r"===?\s*([\w.+!-]+)(?![\w.*+!-])")


@dataclass(frozen=True)
class Need:
    line: str
    name: str
    extras: frozenset[str]
    versions: str | None  # None if it names an address or a path, which is never followed
    marker: str

    @classmethod
    def of(cls, line: str) -> "Need":
        head, _, marker = line.partition(";")
        match = _LINE.fullmatch(head.strip())
        if not match:
            return cls(line, "[unreadable]", frozenset(), None, marker)
        extras = frozenset(
            map(canonicalize_name, (match["extras"] or "").replace(",", " ").split())
        )
        versions = match["rest"] if _VERSIONS.fullmatch(match["rest"]) else None
        return cls(line, canonicalize_name(match["name"]), extras, versions, marker)

    @property
    def pin(self) -> Version | None:
        with suppress(ValueError):
            if match := _PIN.search(self.versions or ""):
                return Version(match[1])
        return None

    def applies(self, markers: dict[str, str], extra: str) -> bool:
        try:
            return not self.marker or Marker(self.marker).evaluate(markers | {"extra": extra})
        except (ValueError, KeyError):  # uv may have read it; the package then hangs on the root
            return False
