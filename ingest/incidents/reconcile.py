"""Make a series' hits agree with what its rules detect now. Doing it twice changes nothing."""

from collections import defaultdict

from ingest.incidents.gaps import GAP_KINDS, find_gaps, was_silent_when_found
from ingest.incidents.lifecycle import refresh
from ingest.incidents.points import load_history, rules_for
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
# These last, so another Python's build that follows days later is still the same incident.
_CONDITIONS = ("ceiling", "headroom", "forecast")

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
        if same := next((hit for hit in hits if _overlap(hit, found)), None):  # a late build
            hits.remove(same)
            touched |= _update(same, found)
        else:
            touched.add(
                _add(found, event, by_id[event.rule], _is_news(event, news, by_id[event.rule]))
            )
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


def _overlap(a: Hit, b: Hit) -> bool:
    return a.until == b.until or (a.since < b.until and b.since < a.until)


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


def _add(hit: Hit, event: Event, rule: Rule, is_news: bool) -> int:
    incident = _incident_to_join(hit, event) or Incident(
        project_id=hit.series.project_id,
        rule=rule,
        rule_text=rule.text,
        kind=event.kind,
        size=rule.to_watch().quantity if rule.kind != Rule.Kind.FORECAST or rule.limit else "",
        binary=rule.binary,
        day=hit.bad.day,
        historic=True,
    )
    incident.historic = incident.historic and not is_news
    incident.save()
    hit.incident = incident
    hit.save()
    refresh(incident.pk)  # its lead decides what the next event joins
    return incident.pk


def _incident_to_join(hit: Hit, event: Event) -> Incident | None:
    series = hit.series
    others = (
        Incident.objects.filter(
            rule=event.rule,
            kind=event.kind,
            lead__series__channel=series.channel,
        )
        .exclude(hits__series=series)
        .select_related("lead")
        .order_by("-id")
    )
    if event.kind in _CONDITIONS:
        others = others.filter(lead__subject=event.subject)
    if event.kind not in GAP_KINDS:  # a stopped pipeline stops every package
        others = others.filter(lead__series__package=series.package)
    for incident in others.filter(lead__until__gte=hit.since, lead__since__lte=hit.until):
        if incident.lead and _overlap(incident.lead, hit):
            return incident
    if event.kind in _CONDITIONS and not hit.recovered:
        return others.filter(hits__series__variant=series.variant, hits__recovered=False).first()
    return None


def _withdraw(hit: Hit, series: Series) -> set[int]:
    """Its event is no longer detected: the gap has closed, or the rule or the history changed."""
    incident = hit.incident
    if (
        incident.kind in GAP_KINDS
        or incident.announced_state
        or incident.accepted_at
        or not incident.rule_id
    ):
        if hit.recovered:
            return set()
        closed = (
            incident.kind in GAP_KINDS
            and series.latest
            and (series.latest_id != hit.bad_id or incident.kind == "build_failed")
            and series.latest.moment >= hit.until
        )
        Hit.objects.filter(pk=hit.pk).update(
            recovered=True, recovered_by=series.latest if closed else None
        )
    else:
        hit.delete()
    return {incident.pk}
