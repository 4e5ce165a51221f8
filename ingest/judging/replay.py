"""What a rule would have fired over stored history. Nothing is saved."""

from dataclasses import dataclass
from datetime import date

from ingest.judging.history import (
    enabled_rules,
    gauges_of,
    load_points,
    rules_for,
    with_gaps,
)
from ingest.judging.holdings import STORED
from ingest.models import Rule, Series
from sizetrack.watch.events import Event
from sizetrack.watch.review import review
from sizetrack.watch.rules import RULE_KINDS, kind_of


@dataclass(frozen=True)
class Firing:
    series: int
    series_label: str
    kind: str
    text: str
    day: date
    good: int | None
    bad: int
    recovered_by: int | None


def replay(rule: Rule) -> list[Firing]:
    """The rule need not be saved. Newest first."""
    tried = rule.settings
    # One rule can depend on others, as a forecast does on the ceilings.
    others = [each for each in enabled_rules(rule.project_id) if each.pk != rule.pk]
    firings = []
    for series in rule.project.series.filter(latest__isnull=False):
        if rules_for(series, [rule]):
            rules = [tried, *rules_for(series, others)]
            points = with_gaps(series, load_points(series.builds.history(), gauges_of(rules)))
            events = review(points, rules, holdings=STORED)
            marks = [point.mark for point in points]
            events += RULE_KINDS[rule.kind].find_past_gaps(tried, series.track, marks)
            firings += [_firing(series, event) for event in events if event.rule == tried.id]
    return sorted(firings, key=lambda firing: (firing.day, firing.bad), reverse=True)


def _firing(series: Series, event: Event) -> Firing:
    return Firing(
        series=series.pk,
        series_label=series.label,
        kind=event.kind,
        text=kind_of(event).title(event),
        day=event.bad.day,
        good=event.good.id if event.good else None,
        bad=event.bad.id,
        recovered_by=event.recovered_by.id if event.recovered_by else None,
    )
