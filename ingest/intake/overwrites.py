"""Notice new bytes under an old name, without downloading them."""

import random
from concurrent.futures import ThreadPoolExecutor

from django.db.models import QuerySet
from django.utils import timezone

from ingest.intake.listing import Listed
from ingest.intake.listing.reaching import client_for
from ingest.models import Build, SeenFile, Source
from sizetrack.errors import FetchError
from sizetrack.remote.listing.entries import IndexEntry
from sizetrack.remote.net.download import Remote, probe
from sizetrack.remote.outlines import AT_ONCE

Overwritten = dict[str, Remote | None]  # by path, with what the server now says if it was asked

# A poll asks after this many of the newest files, and this many others that it draws by lot.
_NEWEST, _OTHERS = 300, 200


def find_overwritten(source: Source, files: list[Listed]) -> tuple[Overwritten, str]:
    """A file that is listed without a hash is asked for, since the listing need not change.

    It comes with the reason if the files' host does not answer.
    """
    seen = {each.path: each for each in source.seen.filter(taken=True)}
    given_up = set(
        source.builds.filter(state=Build.State.FAILED, due_at=None).values_list("path", flat=True)
    )
    changed: Overwritten = {}
    to_ask: list[tuple[IndexEntry, SeenFile]] = []
    unsuspected: list[tuple[IndexEntry, SeenFile]] = []
    now = timezone.now()
    taken = [file for file in files if file.entry.path in seen and not file.entry.yanked]
    taken.sort(key=lambda file: file.name.position(file.entry.uploaded or now), reverse=True)
    for entry in (file.entry for file in taken):
        known = seen[entry.path]
        can_ask = not entry.hashes and source.kind != Source.Kind.FOLDER
        if can_ask and (known.remote or entry.path in given_up):
            (unsuspected if known.stamp == entry.stamp else to_ask).append((entry, known))
        elif known.stamp != entry.stamp != source.builds.last_hash_at(entry.path):
            changed[entry.path] = None
    older = unsuspected[_NEWEST:]
    to_ask += unsuspected[:_NEWEST] + random.sample(older, min(_OTHERS, len(older)))
    if not to_ask:
        return changed, ""
    with client_for(source) as client, ThreadPoolExecutor(AT_ONCE) as pool:
        answers = [pool.submit(probe, client, e.url, Remote(**k.remote or {})) for e, k in to_ask]
        for (entry, known), answer in zip(to_ask, answers, strict=True):
            try:
                changed |= _compare(entry, known, answer.result())
            except FetchError as error:
                if known.stamp != entry.stamp:
                    changed[entry.path] = None
                elif error.status not in (403, 404, 410):  # each further one would fail too
                    pool.shutdown(cancel_futures=True)
                    return changed, f"Overwritten files would go unseen. {error}"
    return changed, ""


def forget_validators(seen: QuerySet[SeenFile]) -> None:
    """Another host gives the same bytes other validators, so only their sizes can be compared."""
    for file in seen.filter(remote__isnull=False):
        file.remote = vars(Remote(size=file.remote.get("size")))
        file.save(update_fields=["remote"])


def _compare(entry: IndexEntry, known: SeenFile, now: Remote) -> Overwritten:
    before = Remote(**known.remote or {})
    if known.remote and not before.has_validator and now.has_validator and now.size == before.size:
        SeenFile.objects.filter(pk=known.pk).update(remote=vars(now))
        return {}
    may_differ = known.stamp != entry.stamp and not now.has_validator
    return {entry.path: now} if now != before or may_differ else {}
