"""A finding is a form from the table, with the facts that fill it in.

A field is written `{name}` or `{name:how}`:

- A list is joined with commas and "and". `{names:3}` names at most three.
- Bytes take `size`, `delta`, `grew` ("shrank by 2 MB") or `added` ("saved 2 MB").
- `{x:this|that}` chooses: `this` for true, for a positive number, and for a list of one.
- Another finding is worded in its place, and None leaves nothing.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from string import Formatter
from typing import Any

from sizetrack.sizes import format_delta, format_size
from sizetrack.text import join_words

_BYTES: dict[str, Callable[[int], str]] = {
    "size": lambda delta: format_size(abs(delta)),
    "delta": format_delta,
    "grew": lambda delta: f"{'grew' if delta > 0 else 'shrank'} by {format_size(abs(delta))}",
    "added": lambda delta: f"{'added' if delta > 0 else 'saved'} {format_size(abs(delta))}",
}


@dataclass(frozen=True)
class Finding:
    form: "Form"
    facts: dict[str, Any]


class Form:
    """Written as it would stand in the middle of a sentence."""

    def __init__(self, template: str) -> None:
        self.parts = list(Formatter().parse(template))
        self.fields = {name for _, name, _, _ in self.parts if name}

    def __call__(self, **facts: Any) -> Finding:
        if facts.keys() != self.fields:
            raise TypeError(f"The form takes {sorted(self.fields)}, not {sorted(facts)}")
        return Finding(self, facts)


def sentences(findings: Iterable[Finding]) -> str:
    return " ".join(dict.fromkeys(f"{phrase(finding, opens=True)}." for finding in findings))


def phrase(finding: Finding, opens: bool = False) -> str:
    """If it `opens` a sentence, a word of ours gets a capital. A name keeps its spelling."""
    text = ""
    for words, name, how, _ in finding.form.parts:
        text += _capital(words) if opens and not text else words
        if name:
            text += _field(finding.facts[name], how or "", opens and not text)
    return text


def _field(value: Any, how: str, opens: bool) -> str:
    if "|" in how:
        is_first = len(value) == 1 if isinstance(value, list) else value > 0
        chosen = how.split("|")[0 if is_first else 1]
        return _capital(chosen) if opens else chosen
    if isinstance(value, Finding):
        return phrase(value, opens)
    if isinstance(value, list):
        items = (_field(item, "", opens and not index) for index, item in enumerate(value))
        return join_words(items, int(how or 6))
    if how in _BYTES:
        return _BYTES[how](value)
    return "" if value is None else format(value, how)


def _capital(words: str) -> str:
    return words[:1].upper() + words[1:]
