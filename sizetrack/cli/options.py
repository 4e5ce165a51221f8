"""The options that several commands share."""

import argparse
import os
import re
from typing import Any

from sizetrack.text import iso_date

FILE = "a wheel, other archive, binary, folder or saved report; its URL; or NAME==VERSION"


def add_as_of(command: argparse.ArgumentParser, default: str) -> None:
    text = f"take only what was uploaded by the end of this day, UTC ({default})"
    command.add_argument("--as-of", metavar="DATE", type=iso_date, help=text)


def add_wait(command: argparse.ArgumentParser) -> None:
    text = "for a server that is measuring what it needs to rule (default: 600)"
    command.add_argument("--wait", metavar="SECONDS", type=whole_number, default=600, help=text)


def whole_number(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,6}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _page(text: str) -> str:
    """`diff --html dist/*.whl` would write over the first wheel."""
    if os.path.isfile(text) and not text.lower().endswith((".html", ".htm")):
        raise argparse.ArgumentTypeError(f"{text!r} exists and is no page; name one like size.html")
    return text


def add_output(command: argparse.ArgumentParser, markdown: bool = False) -> Any:
    """Returns the group of formats, of which one may be given."""
    formats = command.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print JSON")
    if markdown:
        formats.add_argument("--markdown", action="store_true", help="print Markdown")
    return formats


def add_html(formats: Any) -> None:
    formats.add_argument(
        "--html", metavar="FILE", type=_page, help="also write one self-contained page"
    )


def add_inputs(command: argparse.ArgumentParser) -> None:
    command.add_argument("--signatures", metavar="TOML", help="more libraries to recognise")
    add_index(command)


def add_index(command: argparse.ArgumentParser) -> None:
    command.add_argument("--index", metavar="URL", default="", help="instead of pip's index")
    command.add_argument("--python", default="", help="pick wheels for this one, as 3.12")
    command.add_argument("--platform", metavar="TAG", default="", help="as win_amd64")
