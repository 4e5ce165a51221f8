"""What time alone can bring about: silent series, and sources that keep failing."""

from django.db.models import Exists, OuterRef
from django.utils import timezone

from ingest.judging.gaps import GAP_KINDS, is_overdue
from ingest.judging.lifecycle import set_recovered
from ingest.judging.points import rules_for
from ingest.models import Hit, Incident, Project, Rule, Series, Source

# One failed poll is a blip; the next follows within minutes.
_FAILED_POLLS = 2


def check_health(project: Project, rules: list[Rule]) -> None:
    silence = [rule for rule in rules if rule.kind == Rule.Kind.SILENCE]
    told = Hit.objects.filter(series=OuterRef("pk"), incident__kind__in=GAP_KINDS, recovered=False)
    for series in project.series.filter(~Exists(told), channel="nightly").select_related("latest"):
        if any(is_overdue(series, rule) for rule in rules_for(series, silence)[:1]):
            Series.objects.filter(pk=series.pk).update(dirty=True)

    standing = project.incidents.filter(kind=Incident.Kind.SOURCE, recovered_at=None)
    troubled = [source for source in project.sources.all() if silence and _is_troubled(source)]
    if {source.pk for source in troubled} == set(standing.values_list("source", flat=True)):
        return
    with project.locked():
        for incident in standing.exclude(source__in=troubled):
            state = incident.state
            set_recovered(incident, True)
            if state == Incident.State.ACCEPTED:
                incident.state = state
            if incident.source and incident.source.error:  # no longer watched, but not mended
                incident.announced_state = incident.state
            incident.save()
        for source in troubled:
            trouble = "fails" if source.failures else "matches nothing"
            if not standing.filter(source=source).exists():
                project.incidents.create(
                    rule=silence[0],
                    rule_text=silence[0].text,
                    kind=Incident.Kind.SOURCE,
                    source=source,
                    title=f"{source.label}: the source {trouble}",
                    summary=source.error,
                    day=timezone.now().date(),
                )


def _is_troubled(source: Source) -> bool:
    if not (source.enabled and source.error):
        return False
    already = source.incidents.filter(recovered_at=None).exists()
    return already or source.failures == 0 or source.failures >= _FAILED_POLLS
