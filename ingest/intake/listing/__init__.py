"""Sources list files. A new kind is one function here, and one row of `_LISTERS`."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from packaging.utils import canonicalize_name

from ingest.intake.listing.conda import list_conda
from ingest.intake.listing.reaching import folder_of, index_of, links_of
from ingest.models import Source
from ingest.storage.naming import name_at
from sizetrack.errors import SizetrackError
from sizetrack.naming.filenames import Name
from sizetrack.remote.listing.entries import IndexEntry, Listing
from sizetrack.remote.listing.pages import VARIANT
from sizetrack.text import clean, package_in

# The settings of a source that say which files are its own, and how many of them are taken.
FILTERS = ("location", "packages", "match", "channel", "releases_only")
BOUNDS = ("last", "since", "skips_retired")

_LISTERS: dict[str, Callable[[Source, set[str]], Listing]] = {
    Source.Kind.INDEX: index_of,
    Source.Kind.LINKS: links_of,
    Source.Kind.CONDA: list_conda,
    Source.Kind.FOLDER: folder_of,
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
    skipped: Counter[str] = field(default_factory=Counter)  # by a key of SKIPS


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
    files, skipped = {}, {}
    for entry in (entry for page in listing.pages for entry in page.entries(wanted)):
        name = name_at(source, entry.path) if entry.matches(source.match) else None
        if why := _why_skipped(source, entry, name):
            skipped[entry.path] = why
        elif name:
            files[entry.path] = Listed(entry, name)
    problem = " ".join(listing.errors[:3])
    # Not every variant has a page of its own.
    if not (files or problem or VARIANT in source.location or (is_unchanged and source.matched)):
        filters = f" that matches {source.match}" if source.match else ""
        problem = f"{source.label} lists no build{filters}."
    failed, counts = bool(listing.errors), Counter(skipped.values())
    return SourceFiles(list(files.values()), problem, failed, digest, is_unchanged, counts)


def _digest_of(source: Source, listing: Listing) -> str:
    digests = [page.digest for page in listing.pages]
    if listing.errors or not all(digests):
        return ""
    settings = [getattr(source, name) for name in (*FILTERS, *BOUNDS)]
    return hashlib.sha256(repr([settings, digests]).encode()).hexdigest()


def _why_skipped(source: Source, entry: IndexEntry, name: Name | None) -> str:
    """A key of SKIPS. Empty for a file that is wanted, and for a link to a folder."""
    filename = entry.filename
    if not filename:
        return ""
    if not entry.matches(source.match):
        return "unmatched"
    if source.kind == Source.Kind.INDEX and not filename.endswith(".whl"):
        return "sdist"
    if re.search(r"[-_]latest[-_.]", filename) and (name is None or "latest." in filename):
        return "alias"  # it is overwritten
    if name is None:
        return "unnamed"
    # A tarball that names no platform is a source distribution, unless it was asked for.
    is_tarball = name.format.startswith("t") and name.format != "tar.bz2"
    if is_tarball and name.os == "any" and ".t" not in source.match:
        return "sdist"
    if source.releases_only and not replace(name, listed_as="").is_final_release:
        return "unmatched"
    is_mixed = source.packages and source.kind in (Source.Kind.LINKS, Source.Kind.FOLDER)
    packages = map(canonicalize_name, source.packages)
    return (
        "unmatched"
        if is_mixed and {name.package, package_in(filename)}.isdisjoint(packages)
        else ""
    )
