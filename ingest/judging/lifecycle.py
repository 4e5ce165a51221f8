"""An incident's state and headline, which follow from its hits; and accepting one."""

from collections.abc import Iterable

from django.utils import timezone

from ingest.judging.wording import size_name, title
from ingest.models import Hit, Incident, Series
from sizetrack.errors import SizetrackError
from sizetrack.sources.order import moment_of
from sizetrack.text import natural_key


def refresh(incident_id: int) -> None:
    incident = Incident.objects.get(pk=incident_id)
    hits = list(incident.hits.select_related("bad", "series").order_by("id"))
    if not hits:
        incident.delete()
        return
    # Once people have been told of one series, only a narrower hit takes its place.
    told = incident.lead_id if incident.announced_state else None
    first = min(hit.until for hit in hits)
    lead = max(
        (hit for hit in hits if hit.until == first),
        key=lambda hit: (
            hit.good_id is not None,
            hit.since,
            hit.pk == told,
            abs(hit.after - hit.before),
        ),
    )
    subject = lead.subject
    if incident.kind in (Incident.Kind.ARCH_LOST, Incident.Kind.ARCH_GAINED):
        subject = " ".join(hit.subject for hit in hits)
    what = size_name(incident.size, incident.binary)
    headline = title(incident.kind, subject, what, lead.before, lead.after, lead.amount)
    incident.lead, incident.day = lead, lead.bad.day
    incident.title = f"{lead.series.package}: {headline}"
    if incident.kind == Incident.Kind.BUILD_FAILED and lead.bad.error:
        incident.summary = lead.bad.error
    if incident.kind == Incident.Kind.DROP and not incident.accepted_at:
        incident.state, incident.accepted_by = Incident.State.ACCEPTED, "sizetrack"
        incident.accepted_reason = "A drop is recorded, and needs no action."
    if incident.state != Incident.State.ACCEPTED:
        set_recovered(incident, all(hit.recovered for hit in hits))
    incident.save()


def set_recovered(incident: Incident, recovered: bool) -> None:
    incident.state = Incident.State.RECOVERED if recovered else Incident.State.OPEN
    incident.recovered_at = (incident.recovered_at or timezone.now()) if recovered else None


def accept(incident: Incident, by: str, reason: str) -> None:
    with incident.project.locked():
        incident.refresh_from_db()
        if incident.state != Incident.State.OPEN:
            raise SizetrackError(f"Incident {incident.pk} is {incident.state} already.")
        incident.state, incident.accepted_at = Incident.State.ACCEPTED, timezone.now()
        incident.accepted_by, incident.accepted_reason = by, reason
        incident.save()


def variants_of(
    incident: Incident, hits: Iterable[Hit], all_series: Iterable[Series]
) -> tuple[list[str], list[str]]:
    """Those hit, and those spared: built on both sides of it, and watched by its rule."""
    hit = {each.series.variant for each in hits}
    lead = incident.lead
    spared = {
        series.variant
        for series in all_series
        if lead
        and series.latest
        and (series.project_id, series.package, series.channel)
        == (incident.project_id, lead.series.package, lead.series.channel)
        and moment_of(series.first_position) <= lead.since
        and series.latest.moment >= lead.until
        and (incident.kind != Incident.Kind.SILENCE or series.latest.moment > lead.until)
        and (not incident.rule or incident.rule.covers(series.variant))
    }
    return sorted(hit, key=natural_key), sorted(spared - hit, key=natural_key)
