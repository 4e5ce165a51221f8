"""What a message says, whatever its destination. This is also the webhook's JSON document."""

from typing import Any, cast

from msgspec import Struct

from ingest.alerts import links
from ingest.judging.causes import measure_of
from ingest.judging.headroom import headroom_of, with_index_limit
from ingest.judging.lifecycle import variants_of
from ingest.judging.points import binary_sizes, point_of
from ingest.judging.wording import size_name
from ingest.models import Build, Hit, Incident, Project
from sizetrack.explain.changes import commits_url
from sizetrack.quantities import Quantity
from sizetrack.watch import model as watch

_MOST_CAUSES = 4
_TRIVIAL_SHARE = 0.03  # of the largest cause


class Mention(Struct, frozen=True):
    id: int
    kind: str
    state: str
    title: str
    rule: str
    url: str


class BuildSize(Struct, frozen=True):
    build: int
    version: str
    commit: str
    bytes: int


class Message(Struct, frozen=True):
    event: str  # opened, recovered or test
    project: str
    title: str
    url: str
    incidents: list[Mention] = []
    variants: list[str] = []
    spared: list[str] = []
    series: int = 0
    size: str = ""  # what `before` and `after` count
    before: BuildSize | None = None
    after: BuildSize | None = None
    causes: list[str] = []
    note: str = ""
    headroom: list[str] = []
    commits_url: str = ""


def sample_message(project: Project) -> Message:
    note = "Alerts for this project will arrive here."
    return Message("test", project.name, "Test message", links.home(), note=note)


def compose(project: Project, incidents: list[Incident]) -> Message:
    """The first incident leads. One that was announced before is told as recovered."""
    first = incidents[0]
    follow_up = bool(first.announced_state)
    hits = list(first.hits.select_related("series"))
    variants, spared = variants_of(first, hits, project.series.select_related("latest"))
    details: dict[str, Any] = {
        "note": "" if follow_up else first.summary,
        "url": links.incident(first.pk),
    }
    if first.lead and first.kind not in (Incident.Kind.SILENCE, Incident.Kind.BUILD_FAILED):
        details = _recovery(first, first.lead) if follow_up else _change(first, first.lead)
    elif first.lead and first.kind == Incident.Kind.SILENCE and not follow_up:
        details["note"] = f"The last build was {first.lead.bad.version}, on {first.lead.bad.day}."
    return Message(
        event="recovered" if follow_up else "opened",
        project=project.name,
        title=f"Recovered: {first.title}" if follow_up else first.title,
        incidents=[
            Mention(i.pk, i.kind, i.state, i.title, i.rule_text, links.incident(i.pk))
            for i in incidents
        ],
        variants=variants,
        spared=[] if follow_up else spared,
        series=len(hits),
        **details,
    )


def _change(incident: Incident, hit: Hit) -> dict[str, Any]:
    size = measure_of(incident)
    details = _sizes(incident, hit.good, hit.bad, hit.before, hit.after)
    moved = [
        (abs(cause[f"{size}_delta"]), cause["text"]) for cause in incident.causes[:_MOST_CAUSES]
    ]
    details["causes"] = [text for delta, text in moved if delta > moved[0][0] * _TRIVIAL_SHARE]
    details["url"] = links.incident(incident.pk)
    if hit.old and hit.new:
        details["url"] = links.comparison(hit.old.pk, hit.new.pk, size, incident.binary)
        if (hit.old, hit.new) != (hit.good, hit.bad):
            details["note"] = (
                f"These are the causes from {hit.old.version} to {hit.new.version}, "
                "the stretch without a step that grew most."
            )
    if incident.state == Incident.State.RECOVERED:
        details["note"] = "It has recovered already."
    return details


def _recovery(incident: Incident, hit: Hit) -> dict[str, Any]:
    details: dict[str, Any] = {"url": links.incident(incident.pk)}
    if build := hit.recovered_by:
        watched = watch.Rule(0, "", cast(Quantity, incident.size), incident.binary)
        now = watched.value(point_of(build, binary_sizes([build])[build.pk]))
        details |= {"note": f"It recovered in {build.version}."}
        details |= _sizes(incident, hit.bad, build, hit.after, now) if now is not None else {}
    return details


def _sizes(
    incident: Incident, old: Build | None, new: Build, before: int, after: int
) -> dict[str, Any]:
    rooms = with_index_limit(new, headroom_of([new])[new.pk])
    return {
        "size": size_name(incident.size, incident.binary),
        "before": BuildSize(old.pk, old.version, old.commit, before) if old else None,
        "after": BuildSize(new.pk, new.version, new.commit, after),
        "headroom": [
            room.text if room.headroom_bytes >= 0 else f"none, {room.text}" for room in rooms[:2]
        ],
        "commits_url": commits_url(incident.project.repository, old.commit, new.commit)
        if old
        else "",
    }
