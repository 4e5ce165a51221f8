"""A build's series and its place there."""

import re
from dataclasses import replace

from django.db.models import Case, F, Value, When
from packaging.utils import canonicalize_name

from ingest.models import Build, OutlinedFile, Series
from sizetrack.model.paths import stable_name
from sizetrack.model.report import BuildFacts
from sizetrack.naming import variants
from sizetrack.naming.filenames import Name, parse_name
from sizetrack.naming.order import is_final
from sizetrack.text import clean

RECENT_POINTS = 30

_COMMIT = re.compile(r"\+([^-]*\.)?(git|g)[0-9a-f]{4}")


def name_of(path: str, facts: BuildFacts, variant: str = "") -> Name:
    """What the path says, completed by the build's own files. `variant` overrides both."""
    name = parse_name(path)
    if name is None:  # a bare binary or an unversioned archive: ordered by when it came
        stem = facts.name or stable_name(path.rpartition("/")[2]).partition(".")[0]
        version = clean(facts.version).partition("+")[0][:100] or "0.dev0"
        name = Name(canonicalize_name(clean(stem)) or "build", version)
    if not variant and name.variant == variants.UNLABELLED:
        variant = variants.from_facts(facts)
    return replace(name, variant=variant or name.variant)


def complete(build: Build, facts: BuildFacts) -> None:
    """Place a build that was queued by its name, now that its own files can give its variant."""
    given = variants.without_flavour(build.series.variant, build.flavour)
    name = name_of(build.path, facts, "" if given == variants.UNLABELLED else given)
    if parse_name(build.path):
        name = replace(name, flavour=build.flavour, follows=build.follows)
        name = replace(name, listed_as=build.series.channel)
    assign(build, name)


def assign(build: Build, name: Name) -> None:
    key, project = name.series_key, build.source.project
    series = None
    if build.candidate:
        alike = {field: value for field, value in key.items() if field != "channel"}
        baselines = project.series.filter(**alike, latest__isnull=False)
        channel = "release" if is_about_to_ship(build.filename) else "nightly"
        series = baselines.filter(channel=channel).first()
    build.series = series or series_of(project.pk, **name.series_key)
    place(build, name)


def series_of(project_id: int, **key: str) -> Series:
    return Series.objects.get_or_create(None, project_id=project_id, **key)[0]


def is_about_to_ship(filename: str) -> bool:
    """A pull request's `2.1.0a0+git1234` is named like a release, but continues the nightlies."""
    if (name := parse_name(filename)) is None:
        return False
    is_final_or_rc = is_final(re.sub(r"rc[0-9]+$", "", name.version))
    return name.channel == "release" and is_final_or_rc and not _COMMIT.search(filename)


def place(build: Build | OutlinedFile, name: Name) -> None:
    uploaded = build.uploaded_at or build.seen_at
    build.version, build.flavour, build.follows = name.version, name.flavour, name.follows
    build.position = name.position(uploaded)
    build.day = name.built or uploaded.date()


def request_review(series_id: int, position: str) -> None:
    """Have the rules see a series again, from this position on."""
    series = Series.objects.filter(pk=series_id)
    earliest = Case(When(review_from__lt=position, then=F("review_from")), default=Value(position))
    series.update(review_from=earliest)


def refresh_series(series_id: int, position: str) -> None:
    """Call in a transaction, after a build at this position was stored or deleted."""
    request_review(series_id, position)  # also locks the row
    series = Series.objects.filter(pk=series_id)
    history = Build.objects.history().filter(series=series_id)
    newest = history.reverse().values_list("id", "download_bytes", "installed_bytes")
    recent = list(newest[:RECENT_POINTS])[::-1]
    series.update(
        latest=recent[-1][0] if recent else None,
        recent=recent,
        first_position=history.values_list("position", flat=True).first() or "",
    )
