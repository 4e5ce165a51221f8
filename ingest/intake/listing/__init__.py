"""Sources list files. A new kind is one function here, and one row of `_LISTERS`."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from packaging.utils import canonicalize_name

from ingest.intake.listing.conda import list_conda
from ingest.intake.listing.entries import IndexEntry, Listing
from ingest.intake.listing.folder import list_folder
from ingest.intake.listing.pages import VARIANT, list_index, list_links
from ingest.models import Source
from ingest.storage.naming import name_at
from sizetrack.errors import SizetrackError
from sizetrack.sources.filenames import Name
from sizetrack.text import clean

# The settings of a source that say which files are its own, and how many of them are taken.
FILTERS = ("location", "packages", "match", "channel", "releases_only")
BOUNDS = ("last", "since", "skips_retired")

_LISTERS: dict[str, Callable[[Source, set[str]], Listing]] = {
    Source.Kind.INDEX: list_index,
    Source.Kind.LINKS: list_links,
    Source.Kind.CONDA: list_conda,
    Source.Kind.FOLDER: list_folder,
}


@dataclass(frozen=True, slots=True)
class Listed:
    entry: IndexEntry
    name: Name


@dataclass(frozen=True)
class SourceFiles:
    """`error` may come with files, when only some pages failed."""

    files: list[Listed]
    error: str
    failed: bool
    digest: str = ""
    is_unchanged: bool = False  # then `files` are only those that were taken


def find_files(source: Source, variants: set[str]) -> SourceFiles:
    """The builds that a source lists now and that its filters let through."""
    try:
        listing = _LISTERS[source.kind](source, variants)
    except (SizetrackError, OSError) as error:
        listing = Listing(errors=[clean(str(error))])
    digest, wanted = _digest_of(source, listing), None
    if is_unchanged := bool(digest) and digest == source.digest:
        taken = source.seen.filter(taken=True).values_list("path", flat=True)
        wanted = {path.rpartition("/")[2] for path in taken}
    files = {
        entry.path: Listed(entry, name)
        for page in listing.pages
        for entry in page.entries(wanted)
        if _matches(source, entry)
        and (name := name_at(source, entry.path))
        and _is_wanted(source, entry, name)
    }
    problem = " ".join(listing.errors[:3])
    # Not every variant has a page of its own.
    if not (files or problem or VARIANT in source.location or (is_unchanged and source.matched)):
        filters = f" that matches {source.match}" if source.match else ""
        problem = f"{source.label} lists no build{filters}."
    return SourceFiles(list(files.values()), problem, bool(listing.errors), digest, is_unchanged)


def _digest_of(source: Source, listing: Listing) -> str:
    digests = [page.digest for page in listing.pages]
    if listing.errors or not all(digests):
        return ""
    settings = [getattr(source, name) for name in (*FILTERS, *BOUNDS)]
    return hashlib.sha256(repr([settings, digests]).encode()).hexdigest()


def _matches(source: Source, entry: IndexEntry) -> bool:
    if source.kind == Source.Kind.INDEX and not entry.filename.endswith(".whl"):
        return False
    if not source.match:
        return True
    targets = (entry.path.lstrip("/"), "/".join(entry.path.split("/")[-2:]))
    return any(
        fnmatchcase(target, glob)
        for glob in source.match.split()
        for target in (targets if "/" in glob else [entry.filename])
    )


def _is_wanted(source: Source, entry: IndexEntry, name: Name) -> bool:
    if source.releases_only and not replace(name, listed_as="").is_final_release:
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
