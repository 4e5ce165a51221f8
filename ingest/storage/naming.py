"""The series of every file that a project's sources have listed or been sent."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from ingest.models import Build, SeenFile, Source
from sizetrack.naming.arranging import arrange
from sizetrack.naming.filenames import Name, parse_name, says_nightly
from sizetrack.naming.published import Published

FileKey = tuple[int, str]  # a source's id, and a path


def name_at(source: Source, path: str) -> Name | None:
    """What a path says by itself, with what its source says of all its files."""
    given = ""
    if source.kind == Source.Kind.PUSH and path.startswith("["):
        folders, _, path = path.rpartition("/")
        given = folders.rpartition("[")[2].removesuffix("]")
        given = "" if given.isdigit() else given  # the id of a build whose bytes came back
    if (name := parse_name(path)) is None:
        return None
    changes: dict[str, Any] = {"variant": given} if given else {}
    if source.channel:
        changes["listed_as"] = source.channel
    if source.kind != Source.Kind.FOLDER and says_nightly(source.location):
        changes["from_nightly_folder"] = True
    return replace(name, **changes) if changes else name


def arranged_names(
    sources: Iterable[Source], listed: Mapping[FileKey, Published]
) -> dict[FileKey, Name]:
    """Of the files that are `listed` now, and of all that are known of these sources."""
    files = dict(listed)
    for source in sources:
        for path, stamp in SeenFile.objects.filter(source=source.pk).values_list("path", "stamp"):
            known = files.get((source.pk, path))
            if name := known.name if known else name_at(source, path):
                # When it arrived is kept only for a build, so it must not count while it is listed.
                sha256 = stamp if re.fullmatch("[0-9a-f]{64}", stamp) else ""
                files[source.pk, path] = Published(name, source.pk, sha256)
        builds = Build.objects.filter(source=source.pk, candidate=False).order_by("id")
        columns = "path", "sha256", "uploaded_at", "seen_at"
        for path, sha256, uploaded, seen in builds.values_list(*columns):
            known = files.get((source.pk, path))
            if name := known.name if known else name_at(source, path):
                sha256 = sha256 or (known.sha256 if known else "")
                files[source.pk, path] = Published(name, source.pk, sha256, uploaded or seen)
    return dict(zip(files, arrange(list(files.values())), strict=True))
