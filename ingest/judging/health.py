"""What time alone can bring about: silent series, and sources that keep failing."""

from django.db.models import Exists, OuterRef
from django.utils import timezone

from ingest.judging.history import enabled_rules, rules_for
from ingest.judging.incidents import set_reason
from ingest.models import Hit, Incident, Project, Resolution, Rule, Source
from ingest.models.builds import FROM_THE_END
from ingest.storage.footprints import latest_releases
from ingest.storage.placing import request_review
from sizetrack.watch.kinds import Present
from sizetrack.watch.review import review_gaps
from sizetrack.watch.rules import EVENT_KINDS
from sizetrack.watch.rules.silence import FAILED_POLLS


def check_silence(project: Project) -> None:
    """Has series reviewed that have become silent."""
    rules, today = enabled_rules(project.pk), timezone.now().date()
    gaps = [name for name, kind in EVENT_KINDS.items() if kind.is_gap]
    known = Hit.objects.filter(
        series=OuterRef("pk"), incident__kind__in=gaps, recovered_by=None, withdrawn=""
    )
    watched = project.series.filter(retired_at=None).select_related("latest")
    overdue = [
        series.pk
        for series in watched
        if series.latest
        and review_gaps(
            Present(series.track, today, series.latest.news_day, None), rules_for(series, rules), []
        )
    ]
    for pk in project.series.filter(~Exists(known), pk__in=overdue).values_list("pk", flat=True):
        request_review(pk, FROM_THE_END)


def check_sources(project: Project) -> None:
    rule = project.rules.filter(enabled=True, kind="silence").order_by("id").first()
    standing = project.incidents.filter(
        kind="source", reason__in=["", "accepted"], recovered_at=None
    )
    known = list(standing.values_list("source", flat=True))
    found = ((source, _trouble_of(source, source.pk in known)) for source in project.sources.all())
    troubled = {source: trouble for source, trouble in found if rule and trouble}
    if sorted(source.pk for source in troubled) == sorted(pk or 0 for pk in known):
        return
    with project.locked():
        for incident in standing.select_related("source"):
            if incident.source not in troubled:
                _end(incident)
        for source, trouble in troubled.items():
            if rule and not standing.filter(source=source).exists():
                _open(source, rule, *trouble)


def _trouble_of(source: Source, already: bool) -> tuple[str, str] | None:
    """In a few words, and in full."""
    if not source.enabled:
        return None
    if source.error and (already or source.failures == 0 or source.failures >= FAILED_POLLS):
        return "fails" if source.failures else "matches nothing", source.error
    if error := _footprint_error(source):
        return "has a release whose dependencies can no longer be resolved", error
    return None


def _footprint_error(source: Source) -> str:
    """Without the daily look, growth of the latest release's dependencies would go untold."""
    failing = Resolution.objects.filter(build__source=source, original__isnull=False).exclude(
        error=""
    )
    if not (source.footprints and failing.exists()):
        return ""
    watched = failing.filter(build__in=latest_releases(source.project_id))
    return watched.values_list("error", flat=True).first() or ""


def _open(source: Source, rule: Rule, trouble: str, error: str) -> None:
    source.project.incidents.create(
        rule=rule,
        rule_text=rule.text,
        kind="source",
        source=source,
        title=f"{source.label}: the source {trouble}",
        summary=error,
        day=timezone.now().date(),
        news_at=timezone.now(),
    )


def _end(incident: Incident) -> None:
    source = incident.source
    if incident.accepted_at:
        incident.recovered_at = timezone.now()  # it stays accepted, but covers no later trouble
    elif source is None:
        set_reason(incident, "deleted")
    elif source.error or _footprint_error(source):
        set_reason(incident, "rule_changed" if source.enabled else "paused")
    else:
        set_reason(incident, "recovered")
        incident.news_at = timezone.now()
    incident.save()
