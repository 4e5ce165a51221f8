"""Sources list files. A new kind is one function here, and one row of `_LISTERS`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from packaging.utils import canonicalize_name

from ingest.intake.listing.conda import list_conda
from ingest.intake.listing.entries import IndexEntry, Listing
from ingest.intake.listing.folder import list_folder
from ingest.intake.listing.pages import list_index, list_links
from ingest.models import Source
from sizetrack.errors import SizetrackError
from sizetrack.sources.filenames import Name, parse_name
from sizetrack.text import clean

_LISTERS: dict[str, Callable[[Source, set[str]], Listing]] = {
    Source.Kind.INDEX: list_index,
    Source.Kind.LINKS: list_links,
    Source.Kind.CONDA: list_conda,
    Source.Kind.FOLDER: list_folder,
}


@dataclass(frozen=True)
class Listed:
    entry: IndexEntry
    name: Name


@dataclass(frozen=True)
class SourceFiles:
    """`error` may come with files, when only some pages failed."""

    files: list[Listed]
    error: str
    failed: bool


def find_files(source: Source, variants: set[str]) -> SourceFiles:
    """The builds that a source lists now and that its filters let through."""
    try:
        listing = _LISTERS[source.kind](source, variants)
    except (SizetrackError, OSError) as error:
        listing = Listing(errors=[clean(str(error))])
    files = {
        entry.path: Listed(entry, name)
        for entry in listing.entries
        if (name := parse_name(entry.path)) and _is_wanted(source, entry, name)
    }
    problem = " ".join(listing.errors[:3])
    if not files and not problem:
        filters = f" that matches {source.match}" if source.match else ""
        problem = f"{source.label} lists no build{filters}."
    return SourceFiles(list(files.values()), problem, bool(listing.errors))


def _is_wanted(source: Source, entry: IndexEntry, name: Name) -> bool:
    globs = source.match.split()
    targets = (entry.filename, entry.path.lstrip("/"), "/".join(entry.path.split("/")[-2:]))
    if globs and not any(
        fnmatchcase(targets[0] if "/" not in glob else target, glob)
        for glob in globs
        for target in targets
    ):
        return False
    if re.search(r"[-_]latest\.", entry.filename):
        return False  # an alias that is overwritten
    # A tarball that names no platform is a source distribution, unless it was asked for.
    if name.format.startswith("t") and name.format != "tar.bz2" and name.os == "any":
        return ".t" in source.match
    if source.packages and source.kind in (Source.Kind.LINKS, Source.Kind.FOLDER):
        own_name = canonicalize_name(re.split(r"-(?=[0-9])", entry.filename)[0])
        return not {name.package, own_name}.isdisjoint(map(canonicalize_name, source.packages))
    return True
