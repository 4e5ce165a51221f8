"""Small helpers for text that comes from builds and goes to people."""

import argparse
import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import takewhile

_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def clean(text: str | bytes) -> str:
    """Spell out control characters and bad encodings, which terminals and Postgres mistreat."""
    if isinstance(text, bytes):
        text = text.decode("utf-8", "backslashreplace")
    if text.isascii() and text.isprintable():
        return text
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def cannot_open(path: object, error: OSError) -> str:
    return f"Cannot open {clean(str(path))}: {error.strerror}."


def package_of(requirement: str) -> str:
    """As indexes spell it. `packaging` is too slow to import for every command."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def package_in(filename: str) -> str:
    return package_of(re.split(r"-(?=[0-9])", filename)[0])


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def join_words(words: Iterable[str], most: int = 6, last: str = "and") -> str:
    """`a, b and c`; a long list ends in `and 4 more`."""
    items = list(words)
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def count_of(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if abs(count) == 1 else plural or noun + 's'}"


def natural_key(text: str) -> list[tuple[int, str]]:
    """Sorts `sm_90` before `sm_100`, and `cu92` before `cu110`."""
    parts = re.split(r"([0-9]+)", text)
    return [(len(part) if index % 2 else 0, part) for index, part in enumerate(parts)]


def common_start(rows: Iterable[list[str]]) -> list[str]:
    """The words that all the rows start with."""
    same = takewhile(lambda words: len(set(words)) == 1, zip(*rows, strict=False))
    return [words[0] for words in same]


def to_csv(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A name stays text when a spreadsheet opens it."""
    text = io.StringIO()
    csv.writer(text).writerows([_as_text(cell) for cell in row] for row in (headers, *rows))
    return text.getvalue()


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and (
        cell.lstrip().startswith(tuple("=+-@")) or cell.startswith(tuple("\t\r"))
    )
    return f"'{cell}" if is_formula else cell


def iso_date(text: str) -> date:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date like 2024-01-31") from None
