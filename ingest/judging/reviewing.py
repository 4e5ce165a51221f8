"""Judge one series from where it changed, and store what the rules find."""

from contextlib import nullcontext
from dataclasses import replace

from django.utils import timezone

from ingest.judging import history, hits, pypi, waiting
from ingest.judging.forerunners import forerunner_of, series_like
from ingest.judging.holdings import STORED
from ingest.judging.retiring import set_retired
from ingest.judging.saving import News, quietly, save_events
from ingest.models import Build, Project, Rule, Series
from ingest.models.builds import FROM_THE_START
from ingest.storage.placing import request_review
from ingest.storage.room import says_no_room
from sizetrack.naming.order import moment_of
from sizetrack.naming.variants import UNLABELLED
from sizetrack.watch.events import Event
from sizetrack.watch.kinds import Present
from sizetrack.watch.review import reassess, review, review_gaps
from sizetrack.watch.rules import kind_of


def review_changed(project: Project) -> None:
    due = waiting.series_to_review(project)
    while due:
        series_id = due.pop(0)
        with project.locked():
            pypi.watch_limit(project, series_id)
            has_heirs = _review_series(series_id, history.enabled_rules(project.pk))
        if has_heirs:
            due = waiting.series_to_review(project)


def follow_forerunner(series: Series) -> bool:
    """Has it reviewed again if it no longer stands against the same build. Says whether."""
    has_changed = series.forerunner != _forerunner_id(series)
    if has_changed:
        request_review(series.pk, series.first_position)
    return has_changed


def _forerunner_id(series: Series) -> int | None:
    forerunner = forerunner_of(series)
    return forerunner.pk if forerunner else None


def _review_series(series_id: int, rules: list[Rule]) -> bool:
    """Call with the project locked. Returns whether that made another series due."""
    row = Series.objects.filter(pk=series_id)
    # The lock waits for a build that is being stored.
    start = row.select_for_update(no_key=True).values_list("review_from", flat=True).get()
    if start is None:
        return False
    series = row.select_related("latest").get()
    row.update(review_from=None, rearranged=False)
    if start <= series.first_position:
        series.forerunner = _forerunner_id(series)
        row.update(forerunner=series.forerunner)
    news = _take_news(series, start)
    settings = history.rules_for(series, rules)

    # What people have seen is followed in its own size, which no rule may watch any more.
    gauges = history.gauges_of(settings) + hits.gauges_in(series)
    past = history.load_past(series, start, settings, gauges)
    points = history.load_points(series.builds.history().filter(position__gte=start), gauges)
    line = history.with_gaps(series, past + points)
    past, points = line[: len(past)], line[len(past) :]
    stored = hits.load_in_view(series, past[0].mark if past else None)
    stored = [each for each in stored if not _is_closed_gap(each.event)]
    known = [each.event for each in stored]

    changes = [event for event in known if not kind_of(event).is_gap]
    gaps = [event for event in known if kind_of(event).is_gap]
    judged = [point for point in points if point.mark.id not in news]
    if start == FROM_THE_START and judged:
        reassess(changes, settings, judged[-1])
    events = review(points, settings, changes, past, STORED)
    present = _present_of(series)
    events += review_gaps(present, settings, gaps)
    if present.failed:  # one that waits for room is not done with, and is news all the same
        news.update(
            series.builds.filter(pk=present.failed.id, backfill=False, judged=False).values_list(
                "pk", flat=True
            )
        )
    # A build that came in below all others gives the next a predecessor, but no new size.
    oldest = None if past or not points else points[0].mark.id
    with quietly(series, news) if series.rearranged else nullcontext():
        save_events(series, stored, events, News(news, oldest, rules))
    later = (each for each in series_like(series) if each.first_position >= moment_of(start))
    heirs = [each for each in later if each.review_from is None and follow_forerunner(each)]
    return bool(heirs)


def _present_of(series: Series) -> Present:
    latest = _latest_of(series)
    failed = series.builds.filter(
        state=Build.State.FAILED, candidate=False, position__gte=latest.position if latest else ""
    )
    stuck = (
        b.mark for b in failed.order_by("position", "id") if not b.due_at or says_no_room(b.error)
    )
    track = replace(series.track, latest=latest.mark if latest else None)
    last_news = series.latest.news_day if series.latest else None
    return Present(track, timezone.now().date(), last_news, next(stuck, None))


def _take_news(series: Series, start: str) -> set[int]:
    """Mark the builds that are done as judged, and return those that are not history."""
    history.note_overtaken(series, start)
    unjudged = series.builds.filter(judged=False, due_at=None)
    news = set(unjudged.filter(backfill=False).values_list("pk", flat=True))
    unjudged.update(judged=True)
    if series.retired_at and series.latest_id in news:
        set_retired(series, False)
    return news


def _latest_of(series: Series) -> Build | None:
    """Unlabelled builds move to their variant's series once measured; only failed ones stay."""
    if series.latest or series.variant != UNLABELLED:
        return series.latest
    return Build.objects.history().filter(**series.key("series__", variant=None)).last()


def _is_closed_gap(event: Event) -> bool:
    return kind_of(event).is_gap and bool(event.recovered_by or event.withdrawn == "unknown")
