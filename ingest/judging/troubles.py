"""The events that a stored build has: its own, and those that it inherits."""

from collections.abc import Sequence

from django.db.models import Q

from ingest.judging import history, hits
from ingest.judging.forerunners import reviewed_against
from ingest.judging.holdings import STORED
from ingest.models import Build
from ingest.models.builds import BuildQuerySet
from sizetrack.watch.events import Settings
from sizetrack.watch.gate.ruling import Trouble
from sizetrack.watch.points import Gauge, Point
from sizetrack.watch.review import outlasts, review
from sizetrack.watch.rules import kind_of


def troubles_of(build: Build, rules: Sequence[Settings]) -> list[Trouble]:
    """Of a published build, as the review of its series found them."""
    series, mark = build.series, build.mark
    in_force = series.hits.filter(
        Q(recovered_by=None) | Q(recovered_by__position__gte=mark.position),
        Q(incident__historic=False) | Q(until=mark.moment) | ~Q(subject=""),
        Q(incident__accepted_at=None) | Q(incident__kind="ceiling"),
        until__lte=mark.moment,
        withdrawn="",
    )
    troubles = [
        Trouble(each.event, each.incident, each.is_history)
        for each in hits.load_events(in_force, {series.pk: series.track})
        if each.event.stands_at(mark)
        and (each.event.bad == mark or not kind_of(each.event).is_quiet)
    ]
    line = series.builds.history().filter(position__lte=build.position).leading_to(build.position)
    line = line.exclude(position=build.position, pk__gt=build.pk)
    if build.overtaken_by:  # a patch to an old branch may be rid of what the main line still has
        troubles = [
            each
            for each in troubles
            if each.event.bad.overtaken_by
            or _lasts(each, [], line.filter(position__gte=each.event.bad.position), rules)
        ]
    if forerunner := reviewed_against(series):
        inherited = _heritable(troubles_of(forerunner, rules))
        troubles += [each for each in inherited if _lasts(each, [forerunner], line, rules)]
    return troubles


def troubles_on_trial(
    build: Build, point: Point, baseline: Build | None, rules: list[Settings]
) -> list[Trouble]:
    """What it would have if it were published just after its baseline. Nothing is saved."""
    if baseline is None:
        return [Trouble(event) for event in review([point], rules)]
    gauges = history.gauges_of(rules) + hits.gauges_in(baseline.series)
    before = history.points_of([baseline], gauges)
    past, known = before, []
    if baseline.series_id == build.series_id:
        earlier = history.load_past(baseline.series, baseline.position, rules, gauges)
        past = history.with_gaps(baseline.series, earlier + before)
        known = [
            each.event
            for each in hits.load_in_view(baseline.series, past[0].mark)
            if each.event.bad.id
            and each.event.bad.leads_to(baseline.mark)
            and not kind_of(each.event).is_gap
        ]
    own = [Trouble(e) for e in review([point], rules, known, past, STORED) if e.bad == point.mark]
    inherited = _heritable(troubles_of(baseline, rules))
    return own + [
        each for each in inherited if outlasts(each.event, [*before, point], rules, STORED)
    ]


def _heritable(troubles: list[Trouble]) -> list[Trouble]:
    return [each for each in troubles if kind_of(each.event).blocks]


def _lasts(
    trouble: Trouble, first: list[Build], line: BuildQuerySet, rules: Sequence[Settings]
) -> bool:
    gauges: list[Gauge] = [trouble.event.gauge]
    points = history.points_of(first, gauges) + history.load_points(line, gauges)
    return outlasts(trouble.event, points, rules, STORED)
