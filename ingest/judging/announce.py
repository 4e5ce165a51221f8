"""Turn untold incidents and recoveries into deliveries, in the transaction that marks them told."""

from django.db.models import Q

from ingest.alerts.delivery import enqueue
from ingest.alerts.message import compose
from ingest.models import Incident, Project

_RANK = {kind: rank for rank, kind in enumerate(Incident.Kind.values)}


def announce(project: Project) -> None:
    untold = (
        project.incidents.filter(historic=False)
        .filter(Q(announced_state="") | Q(announced_state="open", state="recovered"))
        .exclude(state=Incident.State.ACCEPTED)
    )
    if not untold.exists():
        return
    with project.locked():
        bundles: list[tuple[set[int], list[Incident]]] = []
        for incident in untold.select_related("lead", "rule").order_by("day", "id"):
            lead = incident.lead
            if lead and lead.old_id and lead.new_id and incident.explained != lead.pair:
                continue  # whoever changed it is about to explain it, and will then come here
            column = "recovered_by" if incident.announced_state else "bad"
            builds = set(incident.hits.values_list(column, flat=True)) - {None}
            withdrawn = incident.kind != Incident.Kind.SOURCE and not builds
            if not withdrawn:
                # One build that trips several rules is one piece of news.
                related = [bundle for bundle in bundles if bundle[0] & builds]
                bundles = [bundle for bundle in bundles if not bundle[0] & builds]
                joined = [each for _, incidents in related for each in incidents]
                bundles.append((builds.union(*(ids for ids, _ in related)), [*joined, incident]))
            Incident.objects.filter(pk=incident.pk).update(announced_state=incident.state)
        for _, incidents in bundles:
            incidents.sort(key=lambda each: (bool(each.announced_state), _RANK[each.kind]))
            enqueue(project, compose(project, incidents))
