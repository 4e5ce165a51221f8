"""Put a stored build before the gate."""

from dataclasses import replace

from django.db.models import Q

from ingest.judging import history, hits
from ingest.models import Build, Rule, Series
from sizetrack.gate import Gate, Ruling, Trouble, rule_on
from sizetrack.sources.order import branch_of
from sizetrack.watch.events import Event, Settings
from sizetrack.watch.points import Mark, Point
from sizetrack.watch.review import review
from sizetrack.watch.rules import kind_of


def baseline_of(build: Build) -> Build | None:
    """A candidate stands against the latest build of its branch, or else of its series."""
    if not build.candidate:
        return build.neighbour() or history.forerunner_of(Series.objects.get(pk=build.series_id))
    series = Series.objects.select_related("latest").get(pk=build.series_id)
    if series.channel == Series.Channel.RELEASE:
        before = build.neighbour()
        if before and branch_of(before.version) == branch_of(build.version):
            return before
    return series.latest


def ruling_of(build: Build, baseline: Build | None, rules: list[Rule]) -> Ruling:
    series = build.series
    settings = history.rules_for(series, rules)
    gauges = history.gauges_of(settings) + hits.gauges_in(series)
    point, *before = history.points_of([build, baseline] if baseline else [build], gauges)
    if build.judged and not build.candidate:
        troubles = _stored_troubles(series, point.mark)
    else:
        # Just after its baseline, whatever its version says.
        position = f"{baseline.position}0000000" if baseline else "0"
        point = replace(point, mark=Mark(position, build.pk, build.day))
        past = history.load_past(series, position, settings, gauges) if baseline else []
        troubles = _troubles_on_trial(series, point, past, settings)
    is_proposal = build.candidate and series.channel == Series.Channel.NIGHTLY
    return rule_on(Gate(settings), point, next(iter(before), None), troubles, is_proposal)


def _stored_troubles(series: Series, mark: Mark) -> list[Trouble]:
    in_force = series.hits.filter(
        Q(recovered_by=None) | Q(recovered_by__position__gte=mark.position),
        Q(incident__historic=False) | Q(until=mark.moment) | ~Q(subject=""),
        until__lte=mark.moment,
    )
    return [
        Trouble(each.event, each.incident, each.is_history)
        for each in hits.load_events(in_force, {series.pk: series.track})
        if _troubles(each.event, mark)
    ]


def _troubles_on_trial(
    series: Series, point: Point, past: list[Point], settings: list[Settings]
) -> list[Trouble]:
    """What it would have if it were published now. Nothing is saved."""
    in_view = hits.load_in_view(series, past[0].mark) if past else []
    stored = {
        each.event: each
        for each in in_view
        if each.event.bad.id and each.event.bad < point.mark and not kind_of(each.event).is_gap
    }
    events = review([point], settings, list(stored), past, history.stored_shape)
    return [
        Trouble(e, stored[e].incident, stored[e].is_history) if e in stored else Trouble(e)
        for e in events
        if _troubles(e, point.mark)
    ]


def _troubles(event: Event, mark: Mark) -> bool:
    if event.accepted or event.withdrawn or not event.stands_at(mark):
        return False
    return event.bad == mark or not kind_of(event).is_quiet
