"""Text and tables for a terminal. Names from a build are never read as markup or escapes."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from sizetrack.text import clean, shorten

_PIPED_WIDTH = 120


class Terminal:
    def __init__(self) -> None:
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(errors="replace")
        self._console = Console(
            width=None if sys.stdout.isatty() else _PIPED_WIDTH, highlight=False
        )
        self.width = self._console.width

    def say(self, text: str = "", style: str = "", indent: int = 0) -> None:
        line = Text(clean(text), style)
        if self._console.is_terminal:
            self._console.print(Padding(line, (0, 0, 0, indent), expand=False))
        else:  # unwrapped, so that a log can be searched
            self._console.print(Text(" " * indent) + line, soft_wrap=True)

    def table(
        self,
        headers: Sequence[str],
        rows: Iterable[Sequence[str | Text]],
        text_columns: Sequence[int] = (0,),
    ) -> None:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for index, header in enumerate(headers):
            wraps = index in text_columns
            table.add_column(
                header, justify="left" if wraps else "right", no_wrap=not wraps, overflow="fold"
            )
        for row in rows:
            table.add_row(
                *(c if isinstance(c, Text) else Text(shorten(clean(c), 600)) for c in row)
            )
        if table.row_count:
            self._console.print()
            self._console.print(table)
