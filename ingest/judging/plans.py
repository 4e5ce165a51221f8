"""Plans that get a stored build under its project's ceilings."""

import logging

from ingest.judging.history import enabled_rules, gauges_of, points_of, rules_for
from ingest.models import Build, Incident, Project
from ingest.storage.blobs import load_report
from sizetrack.advice.advise import advise
from sizetrack.model.limits import Limit
from sizetrack.render.advice import describe_saving
from sizetrack.watch.events import Settings
from sizetrack.watch.gate.ruling import rooms_of

_FIRST_STEPS = 3

log = logging.getLogger(__name__)


def tightest_ceiling(build: Build) -> tuple[Settings | None, bool]:
    """The ceiling that leaves a build itself least room, and whether the build is over it."""
    rules = rules_for(build.series, enabled_rules(build.series.project_id))
    rules = [rule for rule in rules if rule.gauge.quantity != "footprint"]
    rooms = rooms_of(points_of([build], gauges_of(rules))[0], rules)
    return (rooms[0][0], rooms[0][1].headroom_bytes < 0) if rooms else (None, False)


def plan_news(project: Project) -> None:
    """For ceilings that are about to be announced. Slow, so it runs outside transactions."""
    passed = project.incidents.filter(kind="ceiling", news_at__isnull=False, told="")
    for incident in passed.exclude(size="footprint").select_related("lead__bad"):
        if incident.lead and incident.lead.bad:
            try:
                lines = _first_steps(incident, incident.lead.bad, incident.lead.amount)
            except Exception:  # an alert without a plan is better than none
                log.exception("No plan could be made for incident %d.", incident.pk)
            else:
                Incident.objects.filter(pk=incident.pk).update(plan=lines)


def _first_steps(incident: Incident, build: Build, ceiling: int) -> list[str]:
    gauge = incident.gauge
    limit = Limit("", "", ceiling, gauge.quantity)
    plan = advise(load_report(build), target=limit, binary=gauge.binary).plan
    assert plan
    steps = [f"{step.text} Saves {describe_saving(step)}." for step in plan.steps[:_FIRST_STEPS]]
    return [plan.text, *steps]
