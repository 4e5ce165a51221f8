"""Turn incidents with news into deliveries, in the transaction that marks them told."""

from ingest.alerts.delivery import enqueue
from ingest.alerts.destinations import takers
from ingest.judging.incidents import load_cases
from ingest.judging.messages import Bulletin, compose
from ingest.models import Destination, Incident, Project
from sizetrack.model.quantities import MEASURES
from sizetrack.watch.life import topic_due
from sizetrack.watch.rules import EVENT_KINDS, RULE_KINDS


def announce(project: Project) -> None:
    with project.locked():
        due = project.incidents.filter(news_at__isnull=False).select_related("lead", "rule")
        incidents = [each for each in due.order_by("day", "id") if not _awaits_causes(each)]
        bulletins = []
        for incident, case in zip(incidents, load_cases(incidents), strict=True):
            told = incident.told
            if topic := topic_due(case, incident.reason):
                bulletins.append(Bulletin(incident, case, topic))
                told = "recovered" if incident.state == Incident.State.RECOVERED else topic
            Incident.objects.filter(pk=incident.pk).update(told=told, news_at=None)
        for bundle in _bundles(bulletins):
            bundle.sort(key=lambda i: (i.topic == "recovered", EVENT_KINDS[i.incident.kind].rank))
            enqueue(project, compose(project, bundle), _concerned(project, bundle))


def _concerned(project: Project, bundle: list[Bulletin]) -> list[Destination]:
    """By all the variants that an incident has hit, so that its end goes where its start went."""
    found: dict[str, Destination] = {}
    for each in bundle:
        variants, incident = {event.series.variant for event in each.case.events}, each.incident
        kinds = [
            name for name, kind in RULE_KINDS.items() if EVENT_KINDS[incident.kind] in kind.events
        ]
        found |= {taker.name: taker for taker in takers(project, variants, kinds)}
    return list(found.values())


def _awaits_causes(incident: Incident) -> bool:
    """Whoever changed it is about to explain it, and will then come here."""
    lead = incident.lead
    return bool(lead and lead.old_id and lead.new_id and not (incident.explained or lead.explained))


def _bundles(bulletins: list[Bulletin]) -> list[list[Bulletin]]:
    """One build that trips several rules is one piece of news."""
    bundles: list[list[Bulletin]] = []
    for bulletin in bulletins:
        related = [
            each for each in bundles if any(_is_one_change(bulletin, other) for other in each)
        ]
        bundles = [each for each in bundles if each not in related]
        bundles.append([other for each in related for other in each] + [bulletin])
    return bundles


def _is_one_change(first: Bulletin, second: Bulletin) -> bool:
    """Near a threshold, one variant's download shows what another's shows only when installed."""
    if first.builds & second.builds:
        return True
    if {first.incident.size, second.incident.size} != {*MEASURES}:
        return False
    return _occasion(first) == _occasion(second)


def _occasion(bulletin: Bulletin) -> tuple[object, ...]:
    incident, lead = bulletin.incident, bulletin.incident.lead
    when = (lead.series.package, lead.until) if lead else incident.pk
    return bulletin.topic, incident.kind, incident.rule_id, when
