"""Before a source is deleted, its builds pass to the sources that also list their files."""

from collections import defaultdict

from django.utils import timezone

from ingest.intake import polling
from ingest.intake.listing import Listed
from ingest.intake.overwrites import forget_validators
from ingest.models import Build, OutlinedFile, Source
from ingest.storage.naming import name_at
from sizetrack.errors import SizetrackError


def hand_over(source: Source) -> int:
    """With their incidents and acceptances. Returns how many builds were kept."""
    project = source.project
    others = project.sources.exclude(pk=source.pk).listed()
    heirs = list(others.order_by("-enabled", "id"))
    if source.kind == Source.Kind.PUSH or not (source.builds.exists() or source.outlines.exists()):
        return 0
    for heir in heirs:
        heir.digest = ""  # so that all its files are listed
    variants = set(project.series.values_list("variant", flat=True))
    offers: dict[str, list[tuple[Source, Listed]]] = defaultdict(list)
    for heir, found in polling.list_sources(heirs, variants, timezone.now()):
        if found.failed and heir.enabled:
            raise SizetrackError(
                f"Nothing was deleted, since source {heir.pk} may list the same files and cannot "
                f"be read. Mend or pause it first. {found.error}"
            )
        for file in found.files:
            offers[file.entry.filename].append((heir, file))
    with project.locked():
        before = source.builds.count()
        # Of the builds under one path, the last is the file as it is now.
        files = {
            each.path: each for each in (*source.outlines.all(), *source.builds.order_by("id"))
        }
        for path, known in files.items():
            same = (each for each in offers[known.filename] if _is_same(source, known, each[1]))
            if offer := next(same, None):
                _pass_on(source, path, *offer)
        Source.objects.filter(pk__in=[heir.pk for heir in heirs]).update(
            digest="", due_at=timezone.now()
        )
        return before - source.builds.count()


def _is_same(source: Source, known: Build | OutlinedFile, file: Listed) -> bool:
    ours = known.sha256 if isinstance(known, Build) else ""
    ours = ours or known.published_hashes.get("sha256", "")
    if ours and (theirs := file.entry.hashes.get("sha256")):
        return bool(ours == theirs)
    # One name may lie in the folders of several variants, or of several nights.
    name, size = name_at(source, known.path), known.download_bytes or known.published_bytes
    is_alike = name is not None and (name.variant, name.built) == (
        file.name.variant,
        file.name.built,
    )
    return is_alike and (not size or file.entry.size in (None, size))


def _pass_on(source: Source, path: str, heir: Source, file: Listed) -> None:
    entry, builds = file.entry, source.builds.filter(path=path)
    moved = {"source": heir, "path": entry.path, "url": entry.url}
    if not heir.outlines.filter(path=entry.path).exists():
        source.outlines.filter(path=path).update(**moved)
    own = heir.builds.filter(path=entry.path)
    if not builds.exists() or own.exclude(sha256="").exists():
        return  # the heir has measured other bytes there
    heir.outlines.filter(path=entry.path).update(build=builds.order_by("id").last())
    own.delete()  # it waits to download the same file again
    builds.update(**moved)
    remote = source.seen.filter(path=path).values_list("remote", flat=True).first()
    heir.seen.update_or_create(path=entry.path, defaults={"stamp": entry.stamp, "taken": True})
    if remote:
        heir.seen.filter(path=entry.path).update(remote=remote)
        forget_validators(heir.seen.filter(path=entry.path))
