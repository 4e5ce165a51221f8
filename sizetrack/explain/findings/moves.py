"""Where the bytes that left a build may have gone, or come from."""

import re

from sizetrack.explain.theme import Theme
from sizetrack.explain.words import forms
from sizetrack.explain.words.finding import Finding
from sizetrack.text import package_of


def providers(theme: Theme) -> dict[str, str]:
    """What stands in for all of these bytes in the build that lacks them."""
    if not theme.kind.startswith(("component_", "file_")):
        return {}
    first, *others = (theme.lacking.providers_of(subject) for subject in theme.subjects)
    return {way: name for way, name in first.items() if all(way in other for other in others)}


def _exchanged_dependencies(theme: Theme) -> list[str]:
    """The dependencies of the build that lacks these files, which the other does not have."""
    if not theme.kind.startswith(("component_", "file_")) or "dependency" in providers(theme):
        return []
    return sorted(theme.lacking.dependencies.keys() - theme.having.dependencies.keys())


def likely_homes(theme: Theme) -> list[str]:
    """Those of them that are named after the project, or after the largest of the files."""
    packages = _exchanged_dependencies(theme)
    if not packages:
        return []
    # The top folder bears the project's name, which says nothing of where one file went.
    top, _, below = theme.by(lambda entry: entry.where)[0][0].lower().partition("/")
    words = {word.removeprefix("lib") for word in re.split(r"[/_.-]", below or top)}
    return [
        package
        for package in packages
        if theme.lacking.is_own_package(package)
        or package == package_of(top)
        or {word.removeprefix("lib") for word in package.split("-")} <= words
    ]


def homes(theme: Theme) -> list[Finding]:
    """Only the dependency's own files could prove a move."""
    packages = likely_homes(theme)
    return [forms.MAY_HAVE_MOVED(arrived=theme.arrived, packages=packages)] if packages else []
