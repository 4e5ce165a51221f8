"""Events are stored as hits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from django.db.models import F, Q, QuerySet, Window
from django.db.models.functions import RowNumber

from ingest.judging.history import BEFORE_ALL, MARK_FIELDS
from ingest.models import Hit, Series
from ingest.models.incidents import SIGNS_OF_BEING_SEEN
from sizetrack.naming.order import first_position_of
from sizetrack.watch.events import Event
from sizetrack.watch.points import Gauge, Mark, Track

# Of each rule's events that are older than the builds in view, this many can still recover.
_MOST_OLD = 20
_OWN_FIELDS = ("before", "after", "level", "subject", "amount", "withdrawn", "covers")
_INCIDENT_FIELDS = (
    *("kind", "rule", "size", "binary", "day"),
    *("state", "historic", *SIGNS_OF_BEING_SEEN),
)
_FIELDS = (
    *("id", "incident", "series", "since", "until", "old", "new", *_OWN_FIELDS),
    *(f"incident__{name}" for name in _INCIDENT_FIELDS),
    *(f"{build}__{name}" for build in ("good", "bad", "recovered_by") for name in MARK_FIELDS),
)


@dataclass(frozen=True)
class StoredEvent:
    event: Event
    incident: int
    is_history: bool
    is_recovered: bool  # the incident
    # As they are in the database; a review changes the event itself.
    columns: dict[str, object]
    rule: int | None


def load_events(hits: QuerySet[Hit], tracks: Mapping[int, Track]) -> list[StoredEvent]:
    rows = hits.values(*_FIELDS).order_by("until", "id")
    return [_stored_event(row, tracks[row["series"]]) for row in rows]


def load_in_view(series: Series, oldest: Mark | None) -> list[StoredEvent]:
    """What began in or after a build, and what stood then. With no build, everything."""
    tracks, hits = {series.pk: series.track}, series.hits.all()
    if oldest is None:
        return load_events(hits, tracks)
    standing = Q(recovered_by=None) | Q(recovered_by__position__gte=oldest.position)
    rank = Window(
        RowNumber(),
        partition_by=["incident__rule", "incident__kind"],
        order_by=[F("incident__accepted_at").asc(nulls_first=True), "-until"],
    )
    old = hits.filter(standing, until__lt=oldest.moment).annotate(rank=rank)
    old_ids = list(old.filter(rank__lte=_MOST_OLD).values_list("pk", flat=True))
    return load_events(hits.filter(Q(until__gte=oldest.moment) | Q(pk__in=old_ids)), tracks)


def gauges_in(series: Series) -> list[Gauge]:
    """The binaries that its unrecovered events are about."""
    binaries = series.hits.filter(recovered_by=None).exclude(incident__binary="")
    return [Gauge("binary", b) for b in set(binaries.values_list("incident__binary", flat=True))]


def columns_of(event: Event) -> dict[str, object]:
    old, new = event.compared or (None, None)
    return {
        "good_id": _id_of(event.good),
        "bad_id": _id_of(event.bad),
        "recovered_by_id": _id_of(event.recovered_by),
        "since": event.since,
        "until": event.until,
        "old_id": old,
        "new_id": new,
        **{name: getattr(event, name) for name in _OWN_FIELDS},
    }


def save_event(event: Event, stored: StoredEvent) -> None:
    columns = columns_of(event)
    if any(columns[name] != stored.columns[name] for name in ("old_id", "new_id")):
        columns["explained"] = ""
    Hit.objects.filter(pk=event.hit or 0).update(**columns)


def _stored_event(row: dict[str, Any], series: Track) -> StoredEvent:
    day, accepted = row["incident__day"], row["incident__accepted_at"] is not None
    is_seen = any(row[f"incident__{name}"] for name in SIGNS_OF_BEING_SEEN)
    good = _mark(row, "good")
    if good is None and row["since"] != row["until"]:
        good = _deleted(row["since"], day)
    elif good and row["since"] == BEFORE_ALL:
        good = replace(good, position=first_position_of(BEFORE_ALL))
    event = Event(
        kind=row["incident__kind"],
        rule=row["incident__rule"],
        gauge=Gauge(row["incident__size"] or "download", row["incident__binary"]),
        good=good,
        bad=_mark(row, "bad") or _deleted(row["until"], day),
        recovered_by=_mark(row, "recovered_by"),
        series=series,
        hit=row["id"],
        # The incidents of a rule that was removed stay.
        fixed=is_seen or row["incident__rule"] is None,
        accepted=accepted,
        **{name: row[name] for name in _OWN_FIELDS},
    )
    if row["old"] and row["new"] and (row["old"], row["new"]) != event.compared:
        event.stretch = row["old"], row["new"]
    columns = columns_of(event) | {"old_id": row["old"], "new_id": row["new"]}
    is_history, is_recovered = row["incident__historic"], row["incident__state"] == "recovered"
    return StoredEvent(event, row["incident"], is_history, is_recovered, columns, event.rule)


def _mark(row: dict[str, Any], build: str) -> Mark | None:
    return Mark(*(row[f"{build}__{name}"] for name in MARK_FIELDS)) if row[f"{build}__id"] else None


def _deleted(moment: str, day: date) -> Mark:
    return Mark(first_position_of(moment), 0, day)


def _id_of(mark: Mark | None) -> int | None:
    return mark.id if mark and mark.id else None
