"""Blocks as Markdown, ready for an issue or a pull request."""

import re
from collections.abc import Iterable
from itertools import count

from sizetrack.model.verdicts import WORDS
from sizetrack.render.blocks import Block, Bullet, Bullets, Fold, Grid, Heading, Paragraph, Tone
from sizetrack.text import clean

# An underscore inside a word is inert. `@` and `#` would mention a person or an issue.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![0-9A-Za-z])_|_(?![0-9A-Za-z])")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;", "#": "#&#8203;"}
_AUTOLINK = re.compile(r"(?<=:)(?=//)|(?<=www)(?=\.)")
_TONES = {"strong": "**{}**", "fail": "**Fails:** {}", "note": "Note: {}"}


def escape(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", clean(text)).translate(str.maketrans(_ENTITIES))
    return _AUTOLINK.sub("&#8203;", text)


def to_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_written, blocks))) + "\n"


def _written(block: Block) -> str:
    """Nothing, for a drawing."""
    match block:
        case Heading(text, outcome):
            return f"### {f'Size check {WORDS[outcome]}: ' if outcome else ''}{escape(text)}"
        case Paragraph(text, tone):
            return _toned(text, tone)
        case Bullets(items, is_numbered):
            bullets = (f"{rank}. " if is_numbered else "- " for rank in count(1))
            return "\n".join(map(_item, items, bullets))
        case Grid(columns, rows, title) if rows:
            head = _row(column.title for column in columns)
            line = f"|{'|'.join('--:' if column.is_figure else '---' for column in columns)}|"
            table = "\n".join([head, line, *map(_row, block.texts())])
            return f"{escape(title)}\n\n{table}" if title else table
        case Fold(title, inner):
            summary = f"<details><summary>\n\n{escape(title)}\n</summary>"
            return f"{summary}\n\n{to_markdown(inner)}\n</details>"
    return ""


def _item(item: Bullet, bullet: str) -> str:
    url = re.sub(r"[<>\s]", lambda match: f"%{ord(match[0]):02X}", item.url)
    line = bullet + _toned(item.text, item.tone) + (f" [Open](<{url}>)" if url else "")
    return "\n".join([line, *(f"{' ' * len(bullet)}- {escape(each)}" for each in item.details)])


def _toned(text: str, tone: Tone) -> str:
    return _TONES.get(tone, "{}").format(escape(text)) if text else ""


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(escape(cell).strip() for cell in cells)} |"
