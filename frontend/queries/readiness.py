"""May this version ship?"""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q
from msgspec import Struct

from ingest.judging.headroom import headroom_of
from ingest.models import Build, Hit, Incident, Project, Series
from ingest.models.builds import BuildQuerySet
from sizetrack.limits import Headroom
from sizetrack.text import join_words, natural_key

_BLOCKING = (
    Incident.Kind.STEP,
    Incident.Kind.ARCH_LOST,
    Incident.Kind.CREEP,
    Incident.Kind.CEILING,
)


class OpenIncident(Struct, frozen=True):
    id: int
    kind: str
    title: str
    blocks: bool


class ReadyBuild(Struct, frozen=True):
    build: int
    filename: str
    variant: str
    state: str
    download_bytes: int | None
    installed_bytes: int | None
    headroom: list[Headroom]
    incidents: list[OpenIncident]
    passed: bool


class Readiness(Struct, frozen=True):
    project: str
    version: str
    passed: bool
    reasons: list[str]  # why not
    variants: list[str]
    missing: list[str]  # variants
    missing_series: list[str]  # such as one Python or platform of a variant that is there
    builds: list[ReadyBuild]


def readiness(
    project: Project, version: str, expected: Sequence[str] = (), package: str = ""
) -> Readiness:
    """Unless variants are given, every series of the version before is expected."""
    version = version.replace(" ", "+").partition("+")[0].removeprefix("v")
    published = Build.objects.filter(series__project=project, candidate=False, yanked=False)
    published = published.filter(series__package=package) if package else published
    found = published.filter(version=version).select_related("series").order_by("position", "id")
    builds = list({build.series_id: build for build in found}.values())
    rooms = headroom_of(build for build in builds if build.state == Build.State.MEASURED)
    incidents = _incidents(builds)

    rows, reasons = [], []
    for build in sorted(builds, key=lambda build: natural_key(build.series.label)):
        headroom = rooms.get(build.pk, [])
        problems = [f"is {room.text}" for room in headroom if room.headroom_bytes < 0]
        problems += [
            f"has incident {each.id} ({each.title})" for each in incidents[build.pk] if each.blocks
        ]
        if build.state != Build.State.MEASURED:
            problems.append(f"is not measured ({build.state})")
        elif not build.judged:
            problems.append("has not been judged by the rules yet")
        reasons += [f"{build.filename} {problem}." for problem in problems]
        rows.append(
            ReadyBuild(
                build.pk,
                build.filename,
                build.series.variant,
                build.state,
                build.download_bytes,
                build.installed_bytes,
                headroom,
                incidents[build.pk],
                not problems,
            )
        )
    present = {build.series.variant for build in builds}
    absent = [] if expected or not builds else _absent_series(published, builds)
    missing = sorted({*expected, *(series.variant for series in absent)} - present, key=natural_key)
    gaps = sorted((series.label for series in absent if series.variant in present), key=natural_key)
    if not builds:
        reasons.append(f"There is no build of version {version}.")
    elif missing or gaps:
        reasons.insert(0, f"Missing: {join_words(missing + gaps, most=30)}.")
    variants = sorted(present, key=natural_key)
    return Readiness(project.name, version, not reasons, reasons, variants, missing, gaps, rows)


def _absent_series(published: BuildQuerySet, builds: list[Build]) -> list[Series]:
    """Those that had the version before, and lack this one."""
    absent: list[Series] = []
    for build in {(b.series.package, b.series.channel): b for b in builds}.values():
        line = published.filter(
            series__package=build.series.package, series__channel=build.series.channel
        )
        earlier = line.filter(position__lt=build.moment).order_by("-position").values("version")[:1]
        had = Series.objects.filter(builds__in=line.filter(version=earlier, state="measured"))
        absent += had.exclude(pk__in=[each.series_id for each in builds]).distinct()
    return absent


def _incidents(builds: list[Build]) -> dict[int, list[OpenIncident]]:
    """Those in force at each build and not accepted. Old history does not hold a release back."""
    by_series = {build.series_id: build for build in builds}
    hits = (
        Hit.objects.filter(Q(recovered=False) | Q(recovered_by__isnull=False), series__in=by_series)
        .exclude(incident__state=Incident.State.ACCEPTED)
        .select_related("incident", "recovered_by")
        .order_by("incident")
    )
    found = defaultdict(list)
    for hit in hits:
        build, incident = by_series[hit.series_id], hit.incident
        in_force = hit.until <= build.moment and not (
            hit.recovered_by and hit.recovered_by.moment <= build.moment
        )
        if in_force and (not incident.historic or hit.until == build.moment):
            found[build.pk].append(
                OpenIncident(incident.pk, incident.kind, incident.title, incident.kind in _BLOCKING)
            )
    return found
