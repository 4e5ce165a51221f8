"""Stored incidents: which one an event goes into, how one stands, and accepting one."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from ingest.judging.history import load_points
from ingest.judging.hits import columns_of, load_events
from ingest.judging.holdings import STORED
from ingest.models import Build, Hit, Incident, Rule, Series
from ingest.models.projects import require_public_address
from sizetrack.errors import SizetrackError
from sizetrack.text import clean
from sizetrack.watch.events import Event
from sizetrack.watch.joining import LATE_DAYS, case_to_join
from sizetrack.watch.life import REASONS, SETTLE_DAYS, Case, lead_of, reason_of, topic_due
from sizetrack.watch.rules import kind_of
from sizetrack.watch.stopped import name_stopped

_MOST_CANDIDATES = 30


def load_cases(incidents: Iterable[Incident]) -> list[Case]:
    incidents = list(incidents)
    hits = Hit.objects.filter(incident__in=incidents)
    hit_series = Series.objects.filter(pk__in=hits.values("series")).select_related("latest")
    events = defaultdict(list)
    for stored in load_events(hits, {series.pk: series.track for series in hit_series}):
        events[stored.incident].append(stored.event)
    return [_case_of(incident, events[incident.pk]) for incident in incidents]


def file_event(event: Event, series: Series, rule: Rule) -> int:
    """Store a new event in the incident that it joins, or in a new one, whose id is returned."""
    case = case_to_join(event, load_cases(_near(event, series)), STORED)
    incident_id = case.id if case else None
    if incident_id is None:
        incident_id = Incident.objects.create(
            project_id=series.project_id,
            rule=rule,
            rule_text=rule.text,
            kind=event.kind,
            size=event.gauge.quantity,
            binary=event.gauge.binary,
            day=event.bad.day,
            historic=True,
        ).pk
    Hit.objects.create(incident_id=incident_id, series=series, **columns_of(event))
    return incident_id


def refresh(incident_id: int, is_news: bool = False) -> None:
    """Bring its state and headline up to date with its hits. Only news can lead to a message."""
    incident = Incident.objects.get(pk=incident_id)
    (case,) = load_cases([incident])
    if not case.events:
        incident.delete()
        return
    if case.lead is None or not incident.is_fixed:
        _set_headline(incident, lead_of(case.events))
    elif case.lead.bad.id:
        incident.day = case.lead.bad.day
    was_recovered = incident.state == Incident.State.RECOVERED
    set_reason(incident, reason_of(case))
    is_back = was_recovered and incident.state == Incident.State.OPEN
    if (is_news or is_back) and not incident.historic and topic_due(case, incident.reason):
        incident.news_at = incident.news_at or timezone.now()
    incident.save()


def set_reason(incident: Incident, reason: str) -> None:
    incident.reason, incident.state = reason, REASONS[reason][0]
    incident.recovered_at = incident.recovered_at or timezone.now()
    if incident.state != "recovered":
        incident.recovered_at = None


def accept(incident: Incident, by: str, reason: str) -> None:
    with incident.project.locked():
        incident.refresh_from_db()
        if not incident.can_be_accepted:
            raise SizetrackError(f"Incident {incident.pk} is {incident.state} already.")
        incident.accepted_at = timezone.now()
        incident.accepted_by, incident.accepted_reason = by, reason
        set_reason(incident, "accepted")
        incident.save()
        if incident.kind == "ceiling":
            _cover_builds_so_far(incident)


def _cover_builds_so_far(incident: Incident) -> None:
    """Builds that grew further over the ceiling have no incident of their own to be accepted."""
    for event in load_cases([incident])[0].events:
        builds = Build.objects.history().filter(
            series=event.series.id, position__gte=event.bad.position
        )
        points = (each for each in load_points(builds, [event.gauge]) if event.stands_at(each.mark))
        largest = max((event.gauge.read(point) or 0 for point in points), default=0)
        Hit.objects.filter(pk=event.hit or 0).update(covers=largest)


def _case_of(incident: Incident, events: list[Event]) -> Case:
    lead = next((event for event in events if event.hit == incident.lead_id), None)
    accepted = incident.accepted_at is not None
    return Case(incident.kind, events, incident.pk, lead, incident.told, accepted)


def _near(event: Event, series: Series) -> Iterable[Incident]:
    """All that it could join, and more."""
    kind, day = kind_of(event), event.bad.day
    hits = Hit.objects.filter(
        incident__rule=event.rule, incident__kind=event.kind, series__channel=series.channel
    )
    if not kind.is_gap:  # a stopped pipeline stops every package
        hits = hits.filter(series__package=series.package)
    near = Q(until=event.until)
    if series.channel == Series.Channel.NIGHTLY:
        late, settling = timedelta(days=LATE_DAYS), timedelta(days=SETTLE_DAYS)
        near |= Q(until__gte=event.since, since__lte=event.until)
        near |= Q(bad__day__range=(day - late, day + late))
        near |= Q(series=series, recovered_by__day__range=(day - settling, day))
        if kind.is_state:
            near |= Q(series__variant=series.variant, recovered_by=None)
    found = Incident.objects.filter(pk__in=hits.filter(near).values("incident"))
    return found.order_by("-id")[:_MOST_CANDIDATES]


def _set_headline(incident: Incident, event: Event) -> None:
    lead = Hit.objects.select_related("series", "bad").get(pk=event.hit or 0)
    incident.lead, incident.day = lead, event.bad.day
    incident.title = f"{lead.series.package}: {kind_of(event).title(event)}"
    if lead.old_id and incident.explained != lead.pair:
        incident.explained = ""
        Hit.objects.filter(pk=lead.pk).update(explained="")
    if lead.bad and incident.kind == "silence":
        last = f"The last build was {lead.bad.version}, on {lead.bad.day}."
        incident.summary = f"What stopped: {_what_stopped(incident)}. {last}"
    elif lead.bad and lead.bad.error and incident.kind == "build_failed":
        incident.summary = lead.bad.error


def _what_stopped(incident: Incident) -> str:
    stopped = set(incident.hits.values_list("series", flat=True))
    nightlies = incident.project.series.filter(channel="nightly", latest__isnull=False)
    return name_stopped(
        [series.facets for series in nightlies.filter(pk__in=stopped)],
        [series.facets for series in nightlies.filter(retired_at=None).exclude(pk__in=stopped)],
    )


def assign(incident: Incident, owner: str | None, ticket: str | None) -> None:
    """None leaves one as it is, and an empty text clears it."""
    given = {"owner": owner, "ticket": ticket}
    values = {name: clean(text).strip() for name, text in given.items() if text is not None}
    for name, value in values.items():
        setattr(incident, name, value)
    incident.clean_fields([f.name for f in Incident._meta.fields if f.name not in values])
    require_public_address("ticket", incident.ticket)
    with incident.project.locked():
        incident.save(update_fields=list(values))
