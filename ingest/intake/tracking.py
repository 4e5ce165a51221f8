"""Create projects and sources."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from urllib.parse import urljoin

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from ingest.intake.listing import FILTERS
from ingest.intake.listing.presets import PRESETS, Preset
from ingest.intake.overwrites import forget_validators
from ingest.models import Project, Rule, Source
from ingest.models.projects import invalid_field
from ingest.storage.footprints import request_footprints
from sizetrack.naming.variants import from_folders
from sizetrack.remote.listing.conda import channel_location
from sizetrack.remote.listing.folder import folder_named
from sizetrack.remote.net.addresses import is_url, without_credentials
from sizetrack.remote.net.pip_config import pip_setting
from sizetrack.text import join_words
from sizetrack.watch.rules import RULE_KINDS


def add_default_rules(project: Project) -> None:
    for kind in RULE_KINDS.values():
        if kind.default is not None:
            rule = Rule(project=project, kind=kind.name, **kind.default)
            rule.clean()
            rule.save()


@transaction.atomic
def ensure_project(name: str) -> Project:
    with _blaming("name", "project"):
        Project(name=name).full_clean(validate_unique=False)
    project, created = Project.objects.get_or_create(name=name)
    if created:
        add_default_rules(project)
    return project


def plan_sources(
    *,
    preset: str = "",
    index: str = "",
    links: str = "",
    conda: str = "",
    packages: list[str] | None = None,
    match: str = "",
    last: int | None = None,
    since: date | None = None,
    channel: str = "",
    releases_only: bool = False,
    footprints: bool | None = None,
    allow_folder: bool = False,
    project: str = "",
) -> list[Source]:
    """Checked but unsaved sources for the options of `track`. A project names its own package."""
    if sum(map(bool, (index, links, conda))) > 1 or (preset and (links or conda)):
        raise ValidationError(
            {"links": "Give one of an index or preset, a page of links and a channel."}
        )
    names = list(
        dict.fromkeys(name for text in packages or () for name in text.replace(",", " ").split())
    )
    if project and not (names or preset or links):
        names = [project]
    is_bounded = bool(last or since)
    if preset:
        if preset not in PRESETS:
            raise ValidationError({"preset": f"The presets are {join_words(PRESETS, most=20)}."})
        sources = _from_preset(PRESETS[preset], index, names, match)
        match, last = (
            match or PRESETS[preset].match,
            last or (None if since else PRESETS[preset].last),
        )
    elif conda:
        with invalid_field("conda"):
            sources = [
                Source(kind=Source.Kind.CONDA, location=channel_location(conda), packages=names)
            ]
    elif links and not is_url(links) and allow_folder:
        sources = [Source(kind=Source.Kind.FOLDER, location=_folder(links), packages=names)]
    else:
        kind = Source.Kind.LINKS if links else Source.Kind.INDEX
        sources = [Source(kind=kind, location=links or index.rstrip("/"), packages=names)]
    for source in sources:
        source.match, source.last, source.since = match, last, since
        source.channel, source.releases_only = channel, releases_only
        source.skips_retired = bool(preset) and not since
        source.outlined = not is_bounded
        source.footprints = bool(preset) if footprints is None else footprints
        with _blaming("location", "links" if links else "conda" if conda else "index"):
            source.full_clean(exclude=["project"])
    return sources


@transaction.atomic
def track(name: str, sources: list[Source], repository: str = "", preset: str = "") -> list[Source]:
    """Tracking the same files again only changes the source's bounds."""
    project = ensure_project(name)
    if preset and not project.repository:
        repository = repository or PRESETS[preset].repository
    if repository:
        project.repository = repository
        project.full_clean()
        project.save()
    saved = []
    for source in sources:
        same = project.sources.filter(kind=source.kind, match=source.match).order_by("id")
        for known in same:
            if _identity(known) == _identity(source):
                known.location, known.enabled = source.location, True
                if source.last or source.since:
                    known.last, known.since = source.last, source.since
                    known.skips_retired = source.skips_retired
                known.allowance = max(known.allowance, source.allowance)
                known.outlined &= source.outlined
                if source.channel or source.releases_only:
                    known.channel, known.releases_only = source.channel, source.releases_only
                known.footprints |= source.footprints
                source = known
        source.project = project
        _save_and_poll(source)
        watch_footprints(source)
        saved.append(source)
    return saved


def _identity(source: Source) -> tuple[str, set[str]]:
    """A query may choose other files, so only a user and password are no part of it."""
    return without_credentials(source.location), {*source.packages}


def edit_source(source: Source, changes: Mapping[str, object]) -> None:
    """What wider filters bring in is history, as on a first sync. Builds stay."""
    if any(getattr(source, name) != changes[name] for name in FILTERS if name in changes):
        source.listed_at = None
    if changes.get("location", source.location) != source.location:
        forget_validators(source.seen.all())
    if changes.get("since"):
        source.skips_retired = False
    if any(changes.get(bound) not in (None, getattr(source, bound)) for bound in ("last", "since")):
        source.outlined = False
    had_footprints = source.footprints
    for name, value in changes.items():
        setattr(source, name, value)
    source.full_clean()
    _save_and_poll(source)
    if not had_footprints:
        watch_footprints(source)


def watch_footprints(source: Source) -> None:
    """If it tracks them: its builds get theirs, and the project a rule unless it has one."""
    if not source.footprints:
        return
    request_footprints(source.builds.all())
    if not source.project.rules.filter(size=Rule.Size.FOOTPRINT).exists():
        rule = Rule(project=source.project, kind="step", size=Rule.Size.FOOTPRINT)
        rule.clean()
        rule.save()


def location_for(source: Source, text: str) -> str:
    if source.kind == Source.Kind.FOLDER:
        return _folder(text)
    return channel_location(text) if source.kind == Source.Kind.CONDA else text


@contextmanager
def _blaming(field: str, option: str) -> Iterator[None]:
    """An error names the option that was given, and not the column that holds it."""
    try:
        yield
    except ValidationError as error:
        problems = error.message_dict.items()
        raise ValidationError({option if k == field else k: v for k, v in problems}) from None


def _from_preset(preset: Preset, index: str, packages: list[str], match: str) -> list[Source]:
    if preset.extra_index and not index:
        configured = f"{pip_setting('index-url')} {pip_setting('extra-index-url')}".split()
        index = next((url for url in configured if preset.extra_index in url), "")
        if not index:
            raise ValidationError(
                {
                    "index": f"Give the address of the {preset.extra_index} index, or add it "
                    "to pip's extra-index-url."
                }
            )
    index = (index or preset.index).rstrip("/")
    sources = [
        Source(kind=Source.Kind.INDEX, location=index, packages=packages or [*preset.packages])
    ]
    # A glob that was written for wheels would match none of the archives.
    wants_archives = not match or any(word in match for word in ("libtorch", ".zip"))
    if preset.links and not packages and is_url(index) and wants_archives:
        above, _, last = index.rpartition("/")
        root = above if from_folders([last]) else index
        sources.append(Source(kind=Source.Kind.LINKS, location=urljoin(f"{root}/", preset.links)))
    return sources


def _folder(text: str) -> str:
    with invalid_field("links"):
        return str(folder_named(text))


def _save_and_poll(source: Source) -> None:
    if source.pk:  # a poller may have had it when it was loaded
        source.refresh_from_db(fields=["attempts", "lease", "lease_until"])
    source.due_at = timezone.now()
    source.save()
