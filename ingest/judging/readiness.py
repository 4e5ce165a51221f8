"""May this version ship?"""

from collections.abc import Sequence

from msgspec import Struct

from ingest.alerts import links
from ingest.judging.history import enabled_rules
from ingest.judging.nightlies import FromNightly, compare_with_nightlies
from ingest.judging.rulings import ruling_of
from ingest.models import Build, Incident, Project, Rule, Series
from ingest.models.builds import BuildQuerySet
from sizetrack.limits import Headroom
from sizetrack.text import join_words, natural_key
from sizetrack.watch.rules import kind_of


class OpenIncident(Struct, frozen=True):
    id: int
    kind: str
    title: str
    blocks: bool
    url: str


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
    reasons: list[str]  # why not
    nightly: FromNightly | None = None  # told, and never a reason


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
    expected = [variant for text in expected for variant in text.replace(",", " ").split()]
    version = version.strip().replace(" ", "+").partition("+")[0].removeprefix("v")
    published = Build.objects.filter(series__project=project, candidate=False, yanked=False)
    published = published.filter(series__package=package) if package else published
    found = published.filter(version=version).select_related("series").order_by("position", "id")
    builds = list({build.series_id: build for build in found}.values())
    builds.sort(key=lambda build: natural_key(build.series.label))
    rules, nightlies = enabled_rules(project.pk), compare_with_nightlies(builds)
    rows = [_row(build, rules, nightlies.get(build.pk)) for build in builds]
    reasons = [reason for row in rows for reason in row.reasons]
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
        before = line.filter(position__lt=build.moment).leading_to(build.position)
        earlier = before.order_by("-position").values("version")[:1]
        had = Series.objects.filter(builds__in=line.filter(version=earlier, state="measured"))
        expected = had.filter(retired_at=None).distinct()
        absent += expected.exclude(pk__in=[each.series_id for each in builds])
    return absent


def _row(build: Build, rules: list[Rule], nightly: FromNightly | None) -> ReadyBuild:
    rooms, incidents, problems = [], {}, []
    if build.state != Build.State.MEASURED:
        problems.append(f"is not measured ({build.state})")
    else:
        ruling = ruling_of(build, None, rules)
        rooms = [room for _, room in ruling.rooms]
        problems += [f"is {room.text}" for _, room in ruling.exceeded]
        stored = Incident.objects.in_bulk([each.incident for each, _ in ruling.troubles])
        for trouble, blocks in ruling.troubles:
            if (each := stored.get(trouble.incident)) and not kind_of(trouble.event).is_quiet:
                url = links.incident(each.pk)
                incidents[each.pk] = OpenIncident(each.pk, each.kind, each.title, blocks, url)
        problems += [f"has incident {i.id} ({i.title})" for i in incidents.values() if i.blocks]
        if not build.judged:
            problems.append("has not been judged by the rules yet")
    return ReadyBuild(
        build=build.pk,
        filename=build.filename,
        variant=build.series.variant,
        state=build.state,
        download_bytes=build.download_bytes,
        installed_bytes=build.installed_bytes,
        headroom=rooms,
        incidents=[incidents[pk] for pk in sorted(incidents)],
        passed=not problems,
        reasons=[f"{build.filename} {problem}." for problem in problems],
        nightly=nightly,
    )
