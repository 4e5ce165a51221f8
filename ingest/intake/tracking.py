"""Create projects and sources."""

from collections.abc import Mapping

from django.db import transaction
from django.utils import timezone

from ingest.intake.listing import FILTERS
from ingest.intake.listing.presets import PRESETS
from ingest.intake.overwrites import forget_validators
from ingest.models import Project, Rule, Source
from ingest.models.projects import blaming
from ingest.storage.footprints import request_footprints
from sizetrack.remote.net.addresses import without_credentials
from sizetrack.watch.rules import RULE_KINDS


def add_default_rules(project: Project) -> None:
    for kind in RULE_KINDS.values():
        if kind.default is not None:
            Rule.add(project, kind.name, **kind.default)


@transaction.atomic
def ensure_project(name: str) -> Project:
    with blaming("name", "project"):
        Project(name=name).full_clean(validate_unique=False)
    project, created = Project.objects.get_or_create(name=name)
    if created:
        add_default_rules(project)
    return project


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
    changes = {name: value for name, value in changes.items() if getattr(source, name) != value}
    if changes.keys() & FILTERS:
        source.listed_at = None
    if "location" in changes:
        forget_validators(source.seen.all())
    if changes.get("since"):
        source.skips_retired = False
    if changes.get("last") or changes.get("since"):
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
        Rule.add(source.project, "step", size=Rule.Size.FOOTPRINT)


def _save_and_poll(source: Source) -> None:
    if source.pk:  # a poller may have had it when it was loaded
        source.refresh_from_db(fields=["attempts", "lease", "lease_until"])
    source.due_at = timezone.now()
    source.save()
