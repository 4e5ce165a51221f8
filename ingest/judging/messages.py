"""What a message says of incidents."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ingest.alerts import links
from ingest.alerts.message import BuildSize, Mention, Message, headline_of
from ingest.judging.headroom import headroom_of, with_index_limit
from ingest.judging.history import points_of
from ingest.judging.spared import spared_variants
from ingest.models import Build, Hit, Incident, Project
from sizetrack.explain.commits import commits_url
from sizetrack.model.comparison import Suspect
from sizetrack.model.quantities import MEASURES, QUANTITY_NAMES
from sizetrack.sizes import format_move
from sizetrack.text import natural_key
from sizetrack.watch.events import Event
from sizetrack.watch.life import SETTLE_DAYS, Case, Topic
from sizetrack.watch.rules import EVENT_KINDS

_MOST_CAUSES = 4
_TRIVIAL_SHARE = 0.03  # of the largest cause
_FLAPPING = (
    "The size alternates: this keeps going and coming back. "
    f"Nothing more will be said of it until it has held for {SETTLE_DAYS} days."
)


@dataclass(frozen=True, eq=False)
class Bulletin:
    """One incident in a message."""

    incident: Incident
    case: Case
    topic: Topic

    @cached_property
    def events(self) -> list[Event]:
        """Those that it is about."""
        if self.topic == "recovered":
            return [event for event in self.case.events if event.recovered_by]
        if self.topic == "open" and self.incident.told:
            return [e for e in self.case.events if not (e.recovered_by or e.series.retired)]
        return self.case.events

    @cached_property
    def builds(self) -> set[int]:
        marks = (e.recovered_by if self.topic == "recovered" else e.bad for e in self.events)
        return {mark.id for mark in marks if mark and mark.id}

    @property
    def title(self) -> str:
        incident = self.incident
        if self.topic in ("recovered", "flapping"):
            return headline_of(
                incident.title, "slowed" if incident.reason == "slowed" else self.topic
            )
        return f"Again: {incident.title}" if incident.told else incident.title


def compose(project: Project, bulletins: list[Bulletin]) -> Message:
    """The first bulletin leads."""
    first, incident = bulletins[0], bulletins[0].incident
    is_recovery = first.topic == "recovered"
    details: dict[str, Any] = {"url": links.incident(incident.pk)}
    if EVENT_KINDS[incident.kind].is_gap or incident.lead is None:
        details["note"] = _resumed(incident) if is_recovery else incident.summary
    elif is_recovery:
        details |= _recovery(incident, first.events)
    else:
        details |= _change(incident, incident.lead)
    if first.topic == "flapping":
        details["note"] = _FLAPPING
    series = project.series.filter(pk__in={event.series.id for event in first.events})
    return Message(
        event="recovered" if is_recovery else "opened",
        project=project.name,
        title=first.title,
        plan=next(
            (b.incident.plan for b in bulletins if b.topic == "open" and b.incident.plan), []
        ),
        incidents=[_mention(bulletin.incident) for bulletin in bulletins],
        variants=sorted({event.series.variant for event in first.events}, key=natural_key),
        spared=spared_variants([incident])[incident.pk] if first.topic == "open" else [],
        series=len(series),
        series_labels=sorted((each.label for each in series), key=natural_key),
        **details,
    )


def _mention(incident: Incident) -> Mention:
    url = links.incident(incident.pk)
    texts = incident.kind, incident.state, incident.title, incident.rule_text
    return Mention(incident.pk, *texts, url, incident.reason, incident.owner, incident.ticket)


def _resumed(incident: Incident) -> str:
    hit = incident.hits.exclude(recovered_by=None).select_related("recovered_by").first()
    if hit is None or hit.recovered_by is None:
        return ""
    if incident.kind == "build_failed" and hit.recovered_by.moment != hit.until:
        return f"A later build, {hit.recovered_by.version}, was measured. The failed one was not."
    return f"{hit.recovered_by.version} was measured."


def _change(incident: Incident, hit: Hit) -> dict[str, Any]:
    size = incident.measure
    details = _sizes(incident, hit.good, hit.bad, hit.before, hit.after) if hit.bad else {}
    moved = [
        (abs(cause[f"{size}_delta"]), cause["text"]) for cause in incident.causes[:_MOST_CAUSES]
    ]
    details["causes"] = [text for delta, text in moved if delta > moved[0][0] * _TRIVIAL_SHARE]
    details["suspects"] = [Suspect(**suspect) for suspect in incident.suspects]
    if hit.old and hit.new:
        details["url"] = links.comparison(hit.old.pk, hit.new.pk, incident.view, incident.binary)
        if (hit.old, hit.new) != (hit.good, hit.bad):
            details["note"] = (
                f"These are the causes from {hit.old.version} to {hit.new.version}, "
                "the stretch without a step that grew most."
            )
    if hit.good and hit.bad and hit.good.filename == hit.bad.filename:
        details["note"] = "The file was replaced under the same name."
    if incident.state == Incident.State.RECOVERED:
        details["note"] = "It has recovered already."
    return details


def _recovery(incident: Incident, events: list[Event]) -> dict[str, Any]:
    """In the series that was told of, if that is one of them."""
    hits = incident.hits.filter(pk__in=[event.hit for event in events]).order_by("until", "id")
    told_of = hits.filter(series=incident.lead.series_id if incident.lead else None)
    hit = told_of.last() or hits.last()
    if hit is None or (build := hit.recovered_by) is None:
        return {}
    note = incident.reason_text or f"It recovered in {build.version}."
    if EVENT_KINDS[incident.kind].is_quiet:
        note = f"The size is back in {build.version}. If the drop was meant, it has been undone."
    now = incident.gauge.read(points_of([build], [incident.gauge])[0])
    return {"note": note} | (
        {} if now is None else _sizes(incident, hit.bad, build, hit.after, now)
    )


def _sizes(
    incident: Incident, old: Build | None, new: Build, before: int, after: int
) -> dict[str, Any]:
    rooms = with_index_limit(new, headroom_of([new])[new.pk])
    details: dict[str, Any] = {
        "size": incident.gauge.name,
        "after": BuildSize(new.pk, new.version, new.commit, after),
        "headroom": [
            room.text if room.headroom_bytes >= 0 else f"none, {room.text}" for room in rooms[:2]
        ],
    }
    if old:
        details["before"] = BuildSize(old.pk, old.version, old.commit, before)
        details["other_sizes"] = {
            QUANTITY_NAMES[size]: format_move(old.sizes[size], new.sizes[size])
            for size in MEASURES
            if incident.size in MEASURES and size != incident.size
        }
        details["commits_url"] = commits_url(incident.project.repository, old.commit, new.commit)
    return details
