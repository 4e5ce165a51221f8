"""Whether what happened in one series is an incident that is already known from another."""

from ingest.judging.gaps import GAP_KINDS
from ingest.models import Hit, Incident
from sizetrack.watch.model import Event

# These last, so another Python's build that follows days later is still the same incident.
_CONDITIONS = ("ceiling", "headroom", "forecast")
_ALIKE_WITHIN = 2


def overlap(a: Hit, b: Hit) -> bool:
    return a.until == b.until or (a.since < b.until and b.since < a.until)


def incident_to_join(hit: Hit, event: Event) -> Incident | None:
    series = hit.series
    others = (
        Incident.objects.filter(
            rule=event.rule, kind=event.kind, lead__series__channel=series.channel
        )
        .exclude(hits__series=series)
        .select_related("lead")
        .order_by("-id")
    )
    if event.kind in _CONDITIONS:
        others = others.filter(lead__subject=event.subject)
    if event.kind not in GAP_KINDS:  # a stopped pipeline stops every package
        others = others.filter(lead__series__package=series.package)
    for incident in others.filter(lead__until__gte=hit.since, lead__since__lte=hit.until):
        if incident.lead and _is_same_event(incident, incident.lead, hit):
            return incident
    if event.kind in _CONDITIONS and not hit.recovered:
        return others.filter(hits__series__variant=series.variant, hits__recovered=False).first()
    return None


def _is_same_event(incident: Incident, lead: Hit, hit: Hit) -> bool:
    """Joining is silent, so a long gap in a series must not hide a jump of its own."""
    if incident.kind.startswith("arch") and not set(lead.subject.split()) & set(
        hit.subject.split()
    ):
        return False
    if lead.until == hit.until:
        return True
    if not overlap(lead, hit) or (incident.state == Incident.State.RECOVERED and not hit.recovered):
        return False
    smaller, larger = sorted(abs(each.after - each.before) for each in (lead, hit))
    return incident.kind not in ("step", "drop") or larger <= smaller * _ALIKE_WITHIN
