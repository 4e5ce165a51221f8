"""Pages are built as trees, so that text can never become markup."""

from importlib.resources import files
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from sizetrack.errors import SizetrackError
from sizetrack.text import clean

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def tag(name: str, /, *children: Element | str, **attributes: object) -> Element:
    """`class_` and `aria_label` are `class` and `aria-label`."""
    named = {key.rstrip("_").replace("_", "-"): str(value) for key, value in attributes.items()}
    element = Element(name, named)
    for child in children:
        if not isinstance(child, str):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + clean(child)
        else:
            element.text = (element.text or "") + clean(child)
    return element


def write_page(path: str, title: str, content: list[Element]) -> None:
    style = Element("style")
    style.text = files(__package__).joinpath("page.css").read_text("utf-8")
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("link", rel="icon", href="data:,"),
        tag("title", title),
        style,
    )
    body = tag("body", tag("main", tag("h1", title), *content), tag("footer", "Made by sizetrack."))
    text = tostring(tag("html", head, body, lang="en"), "unicode", "html")
    try:
        Path(path).write_text(f"<!doctype html>\n{text}\n", "utf-8")
    except OSError as error:
        raise SizetrackError(f"Cannot write {clean(path)}: {error.strerror}.") from error
