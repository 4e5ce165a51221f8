"""Settings read from the environment. A wrong value is refused by name."""

import json
import os
from configparser import RawConfigParser
from typing import Annotated, Any

import msgspec

from sizetrack.errors import SizetrackError
from sizetrack.sizes import parse_size, require_unit

_Count = Annotated[int, msgspec.Meta(gt=0, lt=10**8)]


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def flag(name: str) -> bool:
    value = RawConfigParser.BOOLEAN_STATES.get(text(name, "0").lower())
    if value is None:
        raise SizetrackError(f"{name} must be 1 or 0, not {text(name)!r}.")
    return value


def number(name: str, default: int) -> int:
    try:
        value: int = msgspec.convert(text(name) or default, _Count, strict=False)
    except msgspec.ValidationError:
        raise SizetrackError(
            f"{name} must be a whole number above 0, not {text(name)!r}."
        ) from None
    return value


def size(name: str, default: str) -> int:
    try:
        return parse_size(require_unit(text(name, default)))
    except SizetrackError as error:
        raise SizetrackError(f"{name}: {error}") from error


def document(name: str) -> Any:
    try:
        return json.loads(text(name, "null"))
    except ValueError:
        raise SizetrackError(f"{name} must be JSON.") from None


def url(name: str, default: str = "") -> str:
    value = text(name, default)
    if value and not value.startswith(("http://", "https://")):
        raise SizetrackError(f"{name} must start with https:// or http://.")
    return value
