"""Notice new bytes under an old name, without downloading them."""

import logging

from ingest.intake.listing import Listed
from ingest.intake.listing.reaching import client_for
from ingest.models import Build, SeenFile, Source
from sizetrack.errors import FetchError
from sizetrack.net.download import Remote, probe

Overwritten = dict[str, Remote | None]  # by path, with what the server now says if it was asked

log = logging.getLogger(__name__)


def find_overwritten(source: Source, files: list[Listed]) -> Overwritten:
    seen = {each.path: each for each in source.seen.filter(taken=True)}
    given_up = set(
        source.builds.filter(state=Build.State.FAILED, due_at=None).values_list("path", flat=True)
    )
    changed: Overwritten = {}
    for file in files:
        entry, known = file.entry, seen.get(file.entry.path)
        if known is None or entry.yanked:
            continue
        restamped = known.stamp != entry.stamp
        reuses_its_name = file.name.may_be_overwritten
        can_ask = not entry.hashes and source.kind != Source.Kind.FOLDER
        if can_ask and (known.remote or entry.path in given_up) and (restamped or reuses_its_name):
            changed |= _ask(source, file, known, restamped)
        elif restamped and entry.stamp != source.builds.last_hash_at(entry.path):
            changed[entry.path] = None
    return changed


def _ask(source: Source, file: Listed, known: SeenFile, restamped: bool) -> Overwritten:
    before = Remote(**known.remote or {})
    try:
        with client_for(source) as client:
            now = probe(client, file.entry.url, before)
    except FetchError as error:
        log.warning("%s", error)
        return {file.entry.path: None} if restamped else {}
    cannot_tell = not (now.etag or now.modified)
    return {file.entry.path: now} if now != before or (restamped and cannot_tell) else {}
