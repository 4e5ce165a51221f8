"""Store what a review found in one series, and decide which of it is news."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db.models import Q

from ingest.judging.hits import StoredEvent, columns_of, save_event
from ingest.judging.incidents import file_event, refresh
from ingest.models import Build, Hit, Incident, Rule, Series
from sizetrack.watch.events import Event
from sizetrack.watch.rules import kind_of


@dataclass(frozen=True)
class News:
    builds: set[int]  # judged for the first time, and not found as history
    oldest: int | None  # the series' first build, if it is in view
    rules: list[Rule]

    def brought(self, event: Event) -> bool:
        """Whether an event that is found for the first time began with news."""
        if event.kind == "silence":  # not if it was silent already when we came
            last = Build.objects.get(pk=event.bad.id)
            return (last.seen_at.date() - last.news_day).days < event.amount
        late = self.builds - {self.oldest}
        return event.bad.id in self.builds or (event.good is not None and event.good.id in late)

    def ended(self, event: Event) -> bool:
        return event.recovered_by is not None and event.recovered_by.id in self.builds


def save_events(series: Series, stored: list[StoredEvent], events: list[Event], news: News) -> None:
    """`events` take the place of `stored`."""
    by_hit = {each.event.hit: each for each in stored}
    kept = {event.hit for event in events}
    gone = [each for each in stored if each.event.hit not in kept]
    Hit.objects.filter(pk__in=[each.event.hit for each in gone]).delete()
    touched = {each.incident for each in gone}
    for event in events:
        if (each := by_hit.get(event.hit)) and _update(each, event, news):
            touched.add(each.incident)
    # An incident that flaps settles by builds that change nothing.
    flapping = Incident.objects.filter(reason="flapping", hits__series=series)
    for incident_id in sorted(touched | set(flapping.values_list("pk", flat=True))):
        refresh(incident_id, is_news=bool(news.builds) or _has_gap(incident_id, stored))

    # What was about to be told stays news, even if a changed rule finds it afresh.
    untold = {e.event.bad for e in gone if not (e.is_history or kind_of(e.event).is_quiet)}
    rules = {rule.pk: rule for rule in news.rules}
    for event in events:
        if event.hit is None and event.rule is not None:
            event.series = series.track
            incident_id = file_event(event, series, rules[event.rule])
            is_news = news.brought(event) or event.bad in untold or _is_a_return(event, news)
            if is_news:
                _make_news(incident_id)
            refresh(incident_id, is_news)


@contextmanager
def quietly(series: Series, news: set[int]) -> Iterator[None]:
    """Around saving a series whose builds have moved: only what `news` brings may be told."""
    mine = Incident.objects.filter(pk__in=series.hits.values("incident"))
    due_before = set(mine.filter(news_at__isnull=False).values_list("pk", flat=True))
    yield
    for incident_id in sorted(mine.values_list("pk", flat=True)):
        refresh(incident_id)
    with_news = series.hits.filter(Q(bad__in=news) | Q(recovered_by__in=news)).values("incident")
    stirred = mine.filter(news_at__isnull=False).exclude(pk__in=due_before)
    stirred = stirred.exclude(pk__in=with_news)
    stirred.filter(told="").update(historic=True)
    stirred.exclude(told="").filter(state=Incident.State.OPEN).update(told="open")
    stirred.update(news_at=None)


def _update(stored: StoredEvent, event: Event, news: News) -> bool:
    """Whether anything changed."""
    if event.rule != stored.rule:
        Incident.objects.filter(pk=stored.incident).update(rule=event.rule)
    elif columns_of(event) == stored.columns:
        return stored.is_recovered and not event.recovered_by  # by a build that is deleted
    save_event(event, stored)
    if _is_a_return(event, news):
        _make_news(stored.incident)
    return True


def _is_a_return(event: Event, news: News) -> bool:
    """The way back from a drop is growth, so it is told even if the drop is history."""
    return kind_of(event).is_quiet and news.ended(event)


def _has_gap(incident_id: int, stored: list[StoredEvent]) -> bool:
    """A gap can close without a new build in its own series."""
    return any(each.incident == incident_id and kind_of(each.event).is_gap for each in stored)


def _make_news(incident_id: int) -> None:
    Incident.objects.filter(pk=incident_id).update(historic=False)
