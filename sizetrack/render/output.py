"""Print a command's answer in the form that was asked for."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    from sizetrack.render.blocks import Block


def print_json(document: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(document))
    print_plain(b"\n")


def print_blocks(blocks: Iterable["Block"], as_markdown: bool = False) -> None:
    """The writers are slow to import, and JSON needs neither."""
    if as_markdown:
        from sizetrack.render.markdown import to_markdown

        print_plain(f"{to_markdown(blocks)}\n".encode())
    else:
        from sizetrack.render.text import print_text

        print_text(blocks)


def print_plain(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
