"""May this version ship?"""

from collections.abc import Sequence

from django.db.models import QuerySet
from msgspec import structs

from ingest.alerts import links
from ingest.judging.acceptances import acceptance_of, how_to_accept
from ingest.judging.history import enabled_rules
from ingest.judging.holes import Needs, measure_outlines
from ingest.judging.nightlies import compare_with_nightlies
from ingest.judging.reviewing import review_changed
from ingest.judging.rulings import judgement_of
from ingest.models import Build, Incident, OutlinedFile, Project, Rule, Series
from ingest.models.builds import BuildQuerySet
from sizetrack.model.verdicts import (
    FromNightly,
    OpenIncident,
    Outcome,
    Readiness,
    ReadyBuild,
    worst,
)
from sizetrack.naming.variants import UNLABELLED
from sizetrack.text import join_words, natural_key
from sizetrack.watch.gate.ruling import Ruling
from sizetrack.watch.rules import kind_of


def readiness(
    project: Project, version: str, expected: Sequence[str] = (), package: str = ""
) -> Readiness:
    """Unless variants are given, every series of the version before is expected."""
    expected = [variant for text in expected for variant in text.replace(",", " ").split()]
    version = version.strip().replace(" ", "+").partition("+")[0].removeprefix("v")
    review_changed(project)
    needs, outlines = (
        Needs(),
        OutlinedFile.objects.filter(series__project=project, version=version, build=None),
    )
    measure_outlines(
        needs, list(outlines.filter(series__package=package) if package else outlines), []
    )
    published = Build.objects.filter(series__project=project, candidate=False, yanked=False)
    published = published.filter(series__package=package) if package else published
    found = (
        published.filter(version=version)
        .select_related("series__project", "source")
        .order_by("position", "id")
    )
    builds = list({build.series_id: build for build in found}.values())
    builds.sort(key=lambda build: natural_key(build.series.label))
    rules, nightlies = enabled_rules(project.pk), compare_with_nightlies(builds)
    rows = [_row(build, rules, nightlies.get(build.pk)) for build in builds]
    reasons = [*needs.unknowns, *(reason for row in rows for reason in row.reasons)]
    outcomes: list[Outcome] = [row.outcome for row in rows]
    present = {build.series.variant for build in builds}
    absent = [] if expected or not builds else _absent_series(published, builds)
    missing = sorted({*expected, *(series.variant for series in absent)} - present, key=natural_key)
    gaps = sorted((series.label for series in absent if series.variant in present), key=natural_key)
    if not (builds or needs.unknowns):
        reasons.append(
            f"There is no build of version {version}. If it is new, run `sizetrack sync`; "
            "yanked files do not count."
        )
    if needs.unknowns or not builds:
        outcomes.append("unjudged")
    elif missing or gaps:
        reasons.insert(0, f"Missing: {join_words(missing + gaps, most=30)}.")
        if absent:
            reasons.append(
                f"If that is meant, run `sizetrack series {project.name} --retire ID`, or name "
                "the variants to expect with --variant."
            )
        outcomes.append("failed")
    return Readiness(
        project=project.name,
        version=version,
        passed=worst(outcomes) == "passed",
        reasons=reasons,
        variants=sorted(present, key=natural_key),
        missing=missing,
        missing_series=gaps,
        builds=rows,
        outcome=worst(outcomes),
        measuring=needs.measuring or any(row.measuring for row in rows),
    )


def _absent_series(published: BuildQuerySet, builds: list[Build]) -> list[Series]:
    """Those that had the version before, and lack this one."""
    absent: list[Series] = []
    for build in {(b.series.package, b.series.channel): b for b in builds}.values():
        key = {"series__package": build.series.package, "series__channel": build.series.channel}
        line = published.filter(**key)
        outlines = OutlinedFile.objects.filter(
            series__project=build.series.project_id, **key, build=None
        )
        tables = line.leading_to(build.position), outlines
        before = [
            last
            for files in tables
            if (last := files.filter(position__lt=build.moment).order_by("position").last())
        ]
        for last in sorted(before, key=lambda file: file.position)[-1:]:
            had = {pk for files in tables for pk in _series_with(files, last.version)}
            expected = Series.objects.filter(pk__in=had, retired_at=None)
            absent += [each for each in expected if not _is_among(each, builds)]
    return absent


def _series_with(files: BuildQuerySet | QuerySet[OutlinedFile], version: str) -> list[int]:
    return list(files.filter(version=version).values_list("series", flat=True))


def _is_among(series: Series, builds: list[Build]) -> bool:
    """An unlabelled file shows its variant only once it is measured."""
    is_unplaced = series.variant == UNLABELLED and series.latest_id is None
    free = {"variant": None} if is_unplaced else {}
    return any(build.series.key("", **free) == series.key("", **free) for build in builds)


def _row(build: Build, rules: list[Rule], nightly: FromNightly | None) -> ReadyBuild:
    rooms, incidents, ruling = [], [], None
    if build.state == Build.State.MEASURED:
        judgement = judgement_of(build, rules)
        ruling, outcome = judgement.ruling, judgement.outcome
        acceptance, measuring = judgement.acceptance, judgement.measuring
        rooms, incidents = [room for _, room in ruling.rooms], _incidents(ruling)
        problems = _problems(ruling, incidents)
        problems += [f"lacks a required arch. {c.text}" for c in ruling.demands if not c.passed]
    else:
        acceptance, measuring = acceptance_of(build), build.state != Build.State.FAILED
        outcome = "passed" if acceptance else "unjudged"
        problems = [f"is not measured ({build.state})."]
    passed = outcome == "passed"
    return ReadyBuild(
        build=build.pk,
        filename=build.filename,
        variant=build.series.variant,
        state=build.state,
        download_bytes=build.download_bytes,
        installed_bytes=build.installed_bytes,
        headroom=rooms,
        incidents=[structs.replace(each, blocks=each.blocks and not passed) for each in incidents],
        passed=passed,
        reasons=[] if passed else [f"{build.filename} {problem}" for problem in problems],
        outcome=outcome,
        measuring=measuring,
        acceptance=acceptance if passed else how_to_accept(build, ruling),
        nightly=nightly,
    )


def _incidents(ruling: Ruling) -> list[OpenIncident]:
    told = [
        (each.incident, blocks)
        for each, blocks in ruling.troubles
        if not kind_of(each.event).is_quiet
    ]
    blocking = {pk for pk, blocks in told if blocks}
    return [
        OpenIncident(each.pk, each.kind, each.title, each.pk in blocking, links.incident(each.pk))
        for each in Incident.objects.filter(pk__in=[pk for pk, _ in told if pk]).order_by("id")
    ]


def _problems(ruling: Ruling, incidents: list[OpenIncident]) -> list[str]:
    """Each goes on from a build's name."""
    unfiled = [each.event for each, blocks in ruling.troubles if blocks and each.incident is None]
    return [
        *(f"is {room.text}." for _, room in ruling.exceeded),
        *(f"has incident {each.id} ({each.title})." for each in incidents if each.blocks),
        *(
            f"differs from its baseline: {kind_of(e).title(e)}."
            for e in unfiled
            if e.kind != "ceiling"
        ),
        *(f"could not be judged. {unknown}" for unknown in ruling.unknowns),
    ]
