"""Make a series' hits agree with what its rules detect now. Doing it twice changes nothing."""

from collections import defaultdict

from ingest.judging.gaps import GAP_KINDS, find_gaps, latest_of, was_silent_when_found
from ingest.judging.joining import incident_to_join, overlap
from ingest.judging.lifecycle import refresh
from ingest.judging.points import load_history, rules_for
from ingest.models import Build, Hit, Incident, Rule, Series
from sizetrack.watch.detect import detect
from sizetrack.watch.model import Event

_FIELDS = (
    "good_id",
    "bad_id",
    "since",
    "until",
    "old_id",
    "new_id",
    "before",
    "after",
    "amount",
    "recovered",
    "recovered_by_id",
)

Key = tuple[int | None, str, str]  # rule, kind and subject


def reconcile(series_id: int, rules: list[Rule]) -> None:
    """Call with the project locked."""
    Series.objects.filter(pk=series_id).update(dirty=False)  # waits for a build being stored
    series = Series.objects.select_related("latest").get(pk=series_id)
    unjudged = series.builds.filter(judged=False, due_at=None)
    news = set(unjudged.filter(backfill=False).values_list("pk", flat=True))
    unjudged.update(judged=True)

    watched = rules_for(series, rules)
    history = load_history(series.builds.history(), watched)
    known: dict[Key, list[Hit]] = defaultdict(list)
    accepted = set()
    for hit in series.hits.select_related("incident").order_by("until"):
        incident = hit.incident
        known[incident.rule_id, incident.kind, hit.subject].append(hit)
        if incident.state == Incident.State.ACCEPTED and incident.rule_id:
            accepted.add((incident.rule_id, hit.bad_id))

    by_id = {rule.pk: rule for rule in rules}
    events = detect(history.points, watched, accepted) + find_gaps(series, history, watched)
    touched = set()
    unmatched = []
    for event in events:
        found = _as_hit(series, event, history.moments)
        hits = known[event.rule, event.kind, event.subject]
        same = next((hit for hit in hits if hit.bad_id == found.bad_id), None)
        if same:
            hits.remove(same)
            touched |= _update(same, found)
        else:
            unmatched.append((event, found))
    for event, found in unmatched:
        hits = known[event.rule, event.kind, event.subject]
        if same := next((hit for hit in hits if overlap(hit, found)), None):  # a late build
            hits.remove(same)
            touched |= _update(same, found)
        else:
            touched.add(_add(found, event, by_id, _is_news(event, news, by_id[event.rule])))
    for hit in (hit for hits in known.values() for hit in hits):
        touched |= _withdraw(hit, series)
    for incident_id in sorted(touched):
        refresh(incident_id)


def _as_hit(series: Series, event: Event, moments: dict[int, str]) -> Hit:
    old, new = event.stretch or (event.good, event.bad)
    return Hit(
        series=series,
        good_id=event.good,
        bad_id=event.bad,
        since=moments[event.good or event.bad],
        until=moments[event.bad],
        old_id=old,
        new_id=new,
        subject=event.subject,
        before=event.before,
        after=event.after,
        amount=event.amount,
        recovered=event.recovered is not None,
        recovered_by_id=event.recovered,
    )


def _update(hit: Hit, found: Hit) -> set[int]:
    changed = {
        name: getattr(found, name) for name in _FIELDS if getattr(hit, name) != getattr(found, name)
    }
    if changed:
        Hit.objects.filter(pk=hit.pk).update(**changed)
    return {hit.incident_id} if changed else set()


def _is_news(event: Event, news: set[int], rule: Rule) -> bool:
    if event.kind == "silence":
        return not was_silent_when_found(Build.objects.get(pk=event.bad), rule.to_watch())
    return event.bad in news


def _add(hit: Hit, event: Event, rules: dict[int, Rule], is_news: bool) -> int:
    rule, watched = rules[event.rule], rules[event.sized_by or event.rule].to_watch()
    incident = incident_to_join(hit, event) or Incident(
        project_id=hit.series.project_id,
        rule=rule,
        rule_text=rule.text,
        kind=event.kind,
        size=watched.quantity,
        binary=watched.binary,
        day=hit.bad.day,
        historic=True,
    )
    incident.historic = incident.historic and not is_news
    incident.save()
    hit.incident = incident
    hit.save()
    refresh(incident.pk)  # its lead decides what the next event joins
    return incident.pk


def _withdraw(hit: Hit, series: Series) -> set[int]:
    """Its event is no longer detected: the gap has closed, or the rule or the history changed."""
    incident = hit.incident
    is_gap = incident.kind in GAP_KINDS
    if incident.rule_id and not (is_gap or incident.announced_state or incident.accepted_at):
        hit.delete()  # nobody has heard of it
    elif hit.recovered:
        return set()
    else:
        latest = latest_of(series) if is_gap else None
        still_silent = incident.kind == Incident.Kind.SILENCE and series.latest_id == hit.bad_id
        closed = latest and latest.moment >= hit.until and not still_silent
        Hit.objects.filter(pk=hit.pk).update(
            recovered=True, recovered_by=latest if closed else None
        )
    return {incident.pk}
