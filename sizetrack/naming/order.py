"""A build's position in its series, as digits that sort the same in every database collation.

Releases sort by version. A nightly sorts by its date; if it has none, by version and then by its
counter or its upload time, since one name may be overwritten every night.
"""

import re
from datetime import UTC, date, datetime
from functools import lru_cache

from packaging.version import InvalidVersion, Version

_DATE = re.compile(r"(?<![0-9])(20[0-9]{2})([01][0-9])([0-3][0-9])(?:[0-9]{2}){0,3}(?![0-9])")
_PARTS, _WIDTH = 5, 14
_TIE_DIGITS = 6
_LONGEST_KEY = 128  # so that a position fits its column


def release_position(version: str, number: int) -> str:
    return f"0{version_key(version)}{number:06}"


def dated_position(built: date, version: str, number: int) -> str:
    return f"2{built:%Y%m%d}{version_key(version)}{number:06}"


def undated_position(
    version: str, uploaded: datetime, counter: int | None = None, follows: date | None = None
) -> str:
    """`follows` is the day of the last dated nightly before it. With none it precedes them all."""
    era = f"2{follows:%Y%m%d}9" if follows else "1"
    rest = f"{uploaded.astimezone(UTC):%Y%m%d%H%M%S}"
    if counter is not None:
        rest = f"9{counter:0{_WIDTH}}{0:0{_TIE_DIGITS}}"
    return f"{era}{version_key(version)[:_LONGEST_KEY]}{rest}"


def is_dated(position: str) -> bool:
    """After a date, a version's key starts with 0, and an undated nightly has a 9."""
    return position.startswith("2") and position[len("2YYYYMMDD")] != "9"


def moment_of(position: str) -> str:
    """What builds of the same night or release share, across series."""
    return position[:-_TIE_DIGITS]


def first_position_of(moment: str) -> str:
    return moment + "0" * _TIE_DIGITS


def date_in(version: str) -> date | None:
    """From `.dev20240131`, `b20240131` or conda's `.20240131`; not from a calendar release."""
    for match in _DATE.finditer(version):
        if match.start():
            try:
                return date(*map(int, match.groups()))
            except ValueError:
                continue
    return None


def is_development(version: str) -> bool:
    return "dev" in version.lower()


def is_final(version: str) -> bool:
    return re.fullmatch(r"[0-9.!]+(post[0-9]*)?", version) is not None


@lru_cache(maxsize=2**14)
def version_key(text: str) -> str:
    try:
        version = Version(text)
    except InvalidVersion:  # conda allows more than PEP 440
        version = Version(".".join(re.findall(r"[0-9]{1,14}", text)) or "0")
    phase, pre = version.pre or ("", 0)
    if version.pre is None and version.post is None and version.dev is not None:
        stage = 0
    else:
        stage = {"a": 1, "b": 2, "rc": 3, "": 4}[phase]
    top = 10**_WIDTH - 1
    numbers = [
        *(*version.release, *[0] * _PARTS)[:_PARTS],
        stage * 10 ** (_WIDTH - 1) + min(pre, top // 10),
        0 if version.post is None else version.post + 1,
        top if version.dev is None else version.dev,
    ]
    # Each number follows its length, which keeps the key short and the order right.
    digits = (str(min(number, top)) for number in (min(version.epoch, 9), *numbers))
    return "".join(f"{len(each):02}{each}" for each in digits)


def branch_of(version: str) -> tuple[int, ...]:
    """`2.4.1` and `2.4.0rc1` are on the branch (2, 4)."""
    return (*_numbers(version), 0, 0)[:2]


def base_of(version: str) -> tuple[int, ...]:
    """`2.4.1.dev5` and `2.4.1b20240131` lead up to (2, 4, 1). A date is no part of it."""
    return (*(number for number in _numbers(version) if number < 10**7), 0, 0, 0)[:3]


def is_patch(version: str) -> bool:
    return any(_numbers(version)[2:]) or "post" in version


def _numbers(version: str) -> list[int]:
    match = re.match(r"(?:[0-9]+!)?([0-9.]*)", version)
    return [int(part[:_WIDTH]) for part in (match[1] if match else "").split(".") if part]
