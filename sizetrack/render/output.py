"""Print a command's answer in the form that was asked for."""

import sys
from collections.abc import Iterable

import msgspec

from sizetrack.render.blocks import Block
from sizetrack.render.markdown import to_markdown


def print_json(document: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(document))
    print_plain(b"\n")


def print_blocks(blocks: Iterable[Block], as_markdown: bool = False) -> None:
    if as_markdown:
        print_plain(f"{to_markdown(blocks)}\n".encode())
    else:
        from sizetrack.render.text import print_text  # rich is slow to import

        print_text(blocks)


def print_plain(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
