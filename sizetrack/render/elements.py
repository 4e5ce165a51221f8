"""Pages are built as trees, so that text can never become markup."""

from xml.etree.ElementTree import Element

from sizetrack.text import clean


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
