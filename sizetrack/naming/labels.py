"""The free text in a name (a local version, a conda build string, a folder), taken apart.

Dates, counters and commits change from build to build. The other words say what kind it is.
"""

import re
from dataclasses import dataclass
from datetime import date

_DATE = re.compile(
    r"(?<![0-9])(?P<year>20[0-9]{2})"
    r"(?:(?P<month>[01][0-9])(?P<day>[0-3][0-9])(?:t?(?P<time>(?:[0-9]{2}){1,3}))?"
    r"|[-._/](?P<short_month>[01]?[0-9])[-._/](?P<short_day>[0-3]?[0-9]))(?![0-9])"
)
_COMMIT = re.compile(
    r"(?<![0-9a-z])(?:git\.?[0-9a-f]{4,}|g[0-9a-f]{6,}"
    r"|(?!(?:d|[0-9][ab])?20[0-9]{6,12}(?![0-9a-z]))"  # which is a date
    r"(?=[0-9a-f]*[a-f]|[0-9]{7})[0-9a-f]{7,})(?![0-9a-z])"
)
# A word keeps the dots of its own version: `torch2.8`, `cudnn9.1.0`, `rocm7.10.0a`.
_WORD = re.compile(r"[a-z][0-9a-z]*(?:(?<=[0-9])\.[0-9][0-9a-z]*)*|[0-9][0-9a-z]*")
_VERSION = re.compile(r"(?<![0-9a-z.])[0-9]+(?:\.[0-9]+)+")
_COUNTER = re.compile(r"(?:b|r|rev|build|run|job|dev|night|nightly)?([0-9]{1,14})")
_NOISE = re.compile(
    r"[0-9a-f]{1,2}|v[0-9]+\..*|[0-9]+(?:a|b|rc|dev|post)[0-9]*"
    r"|git|dirty|untagged|build|run|job|rev|dev|nightly|nightlies|post[0-9]*|rc[0-9]*"
)


@dataclass(frozen=True, slots=True)
class Label:
    words: tuple[str, ...] = ()
    day: date | None = None
    time: int = 0  # HHMMSS
    counter: int | None = None
    commit: str = ""


def read_label(text: str, with_versions: bool = False) -> Label:
    """`with_versions` takes a number such as `12.4` for a word, and not for two counters."""
    text = text.lower()
    commit = _COMMIT.search(text)
    text, day, time = _take_date(_COMMIT.sub(".", text))
    words, counters = _VERSION.findall(text) if with_versions else [], []
    for word in _WORD.findall(text):
        if counter := _COUNTER.fullmatch(word):
            counters.append(int(counter[1]))
        elif not _NOISE.fullmatch(word):
            words.append(word)
    return Label(tuple(words), day, time, max(counters, default=None), commit[0] if commit else "")


def _take_date(text: str) -> tuple[str, date | None, int]:
    for match in _DATE.finditer(text):
        month, day = (match[name] or match[f"short_{name}"] for name in ("month", "day"))
        try:
            found = date(int(match["year"]), int(month), int(day))
        except ValueError:
            continue
        rest = f"{text[: match.start()]}-{text[match.end() :]}"
        return rest, found, int((match["time"] or "").ljust(6, "0"))
    return text, None, 0
