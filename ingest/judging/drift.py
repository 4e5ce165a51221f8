"""Releases whose footprint grows after they came out, because a dependency did."""

import msgspec
from django.utils import timezone

from ingest.judging.history import enabled_rules
from ingest.judging.incidents import set_reason
from ingest.models import Drift, Incident, Project, Resolution, Rule
from ingest.models.footprints import unpack
from ingest.storage.footprints import latest_releases
from sizetrack.explain.footprints import compare_resolutions
from sizetrack.explain.shifts import find_shifts
from sizetrack.model.footprint import Footprint
from sizetrack.sizes import format_change, format_size

KIND = "dependency"

_MOST_CAUSES = 8


def check_drift(project: Project) -> None:
    unjudged = Resolution.objects.filter(build__source__project=project, judged=False)
    standing = project.incidents.filter(kind=KIND, reason="")
    if not (unjudged.exists() or standing.exists()):
        return
    with project.locked():
        rules = [rule for rule in enabled_rules(project.pk) if rule.size == Rule.Size.FOOTPRINT]
        for resolution in unjudged.select_related("build__series").order_by("id"):
            _judge(resolution, [rule for rule in rules if rule.covers(resolution.build.series)])
        latest = set(latest_releases(project.pk))
        for incident in standing:
            _end_if_over(incident, latest, rules)


def _judge(resolution: Resolution, rules: list[Rule]) -> None:
    """The baseline follows a fall at once, and a rise once it is told: small rises add up."""
    before, now = unpack(resolution.baseline or resolution.original), unpack(resolution.current)
    assert before and now
    sizes = before.download_bytes, now.download_bytes
    minding = [rule for rule in rules if _minds(rule, *sizes)]
    for rule in minding:
        _record(resolution, rule, before, now)
    moves = minding or sizes[1] < sizes[0]
    baseline = resolution.current if moves else resolution.baseline or resolution.original
    Resolution.objects.filter(pk=resolution.pk).update(baseline=baseline, judged=True)


def _minds(rule: Rule, before: int, after: int) -> bool:
    settings = rule.settings
    if rule.kind == "ceiling" and settings.limit:
        return before <= settings.limit.bytes < after
    return rule.kind == "step" and after > before and settings.is_step(before, after)


def _record(resolution: Resolution, rule: Rule, before: Footprint, now: Footprint) -> None:
    """One release has one incident for one dependency's version, however many wheels it has."""
    build, comparison = resolution.build, compare_resolutions(before, now)
    shift = max(find_shifts(before, now), key=lambda shift: shift.net.download)
    package = shift.package
    dependency = f"{package.name} {package.version}"[:300]
    same = Drift.objects.filter(
        incident__rule=rule,
        incident__reason__in=("", "accepted"),
        resolution__build__series__package=build.series.package,
        resolution__build__version=build.version,
        dependency=dependency,
    )
    incident_id = same.exclude(resolution=resolution).values_list("incident", flat=True).last()
    limit = rule.settings.limit
    if incident_id is None:
        is_history = build.backfill and resolution.baseline is None
        growth = format_size(comparison.download_delta)
        percent = format_change(before.download_bytes, now.download_bytes)
        what = f"passed {limit.title}" if limit else f"grew by {growth} ({percent})"
        incident_id = Incident.objects.create(
            project_id=rule.project_id,
            rule=rule,
            rule_text=rule.text,
            kind=KIND,
            size=Rule.Size.FOOTPRINT,
            title=f"{build.series.package}: footprint of {build.version} {what} with {dependency}",
            summary=f"{comparison.summary} That is {build.filename}, "
            f"from {before.as_of} to {now.as_of}.",
            causes=msgspec.to_builtins(comparison.causes[:_MOST_CAUSES]),
            day=now.as_of,
            historic=is_history,
            news_at=None if is_history else timezone.now(),
        ).pk
    level = limit.bytes if limit else (before.download_bytes + now.download_bytes) // 2
    Drift.objects.create(
        incident_id=incident_id,
        resolution=resolution,
        dependency=dependency,
        level=level,
        dependency_level=None if limit else package.download_bytes - shift.net.download // 2,
    )


def _end_if_over(incident: Incident, latest: set[int], rules: list[Rule]) -> None:
    drifts = list(incident.drifts.select_related("resolution"))
    watched = [drift for drift in drifts if drift.resolution.build_id in latest]
    if not watched:
        set_reason(incident, "superseded" if drifts else "deleted")
    elif incident.rule not in rules:
        set_reason(incident, "rule_changed")
    elif all(map(_is_back, watched)):
        set_reason(incident, "recovered")
        incident.news_at = None if incident.historic else timezone.now()
    else:
        return
    incident.save()


def _is_back(drift: Drift) -> bool:
    """Another dependency that shrinks does not undo this one's growth."""
    now = unpack(drift.resolution.current)
    if now is None or now.download_bytes > drift.level:
        return False
    name = drift.dependency.partition(" ")[0]
    left = sum(package.download_bytes for package in now.packages if package.name == name)
    return drift.dependency_level is None or left <= drift.dependency_level
