"""The variants that an incident spared: measured on both sides of it, and not moved."""

from collections import defaultdict
from collections.abc import Sequence

from ingest.judging.history import load_points
from ingest.models import Build, Hit, Incident, Series
from sizetrack.text import natural_key
from sizetrack.watch.events import Event
from sizetrack.watch.points import Point
from sizetrack.watch.rules import EVENT_KINDS

Measured = dict[tuple[int, str], Point]  # by series and moment


def spared_variants(incidents: Sequence[Incident]) -> dict[int, list[str]]:
    """By incident, in a fixed number of queries."""
    leads = [each.lead for each in incidents if each.lead and each.lead.good and each.lead.bad]
    versions = {build.version for lead in leads for build in (lead.good, lead.bad) if build}
    projects = {incident.project_id for incident in incidents}
    builds = Build.objects.history().filter(version__in=versions, series__project__in=projects)
    series_of = dict(builds.values_list("pk", "series"))
    points = load_points(builds, [incident.gauge for incident in incidents])
    measured = {(series_of[p.mark.id], p.mark.moment): p for p in points if p.mark.id in series_of}
    all_series = list(Series.objects.filter(project__in=projects))
    hit = defaultdict(set)
    for pk, variant in Hit.objects.filter(incident__in=incidents).values_list(
        "incident", "series__variant"
    ):
        hit[pk].add(variant)
    return {
        each.pk: sorted(_unmoved(each, all_series, measured) - hit[each.pk], key=natural_key)
        for each in incidents
    }


def _unmoved(incident: Incident, all_series: list[Series], measured: Measured) -> set[str]:
    lead = incident.lead
    if not (lead and lead.good and lead.bad):
        return set()
    marks = lead.good.mark, lead.bad.mark
    event = Event(incident.kind, incident.rule_id, incident.gauge, *marks, lead.before, lead.after)
    line = incident.project_id, lead.series.package, lead.series.channel
    stood, moved = set(), set()
    for series in all_series:
        good, bad = measured.get((series.pk, lead.since)), measured.get((series.pk, lead.until))
        if good and bad and (series.project_id, series.package, series.channel) == line:
            if EVENT_KINDS[incident.kind].spares(event, good, bad):
                is_watched = not incident.rule or incident.rule.covers(series)
                stood |= {series.variant} if is_watched else set()
            else:
                moved.add(series.variant)
    return stood - moved
