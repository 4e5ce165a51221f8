"""Put what version 1.0.0 knew into the new columns. No state or figure changes."""

import json
from typing import Any

import zstandard
from django.db import migrations
from django.db.models import F, Min

from sizetrack.limits import parse_limit
from sizetrack.watch.points import Gauge, Mark, Point


def fill_hits(apps: Any, _: Any) -> None:
    hits = apps.get_model("ingest", "Hit").objects
    hits.filter(recovered=True, recovered_by=None).update(withdrawn="unknown")
    for hit in hits.select_related("incident__rule").iterator(500):
        compared = hit.explained == f"{hit.old_id} {hit.new_id}"
        level = round(_level(apps, hit))
        hits.filter(pk=hit.pk).update(level=level, explained=hit.explained if compared else "")


def fill_incidents(apps: Any, _: Any) -> None:
    incidents = apps.get_model("ingest", "Incident").objects
    for incident in incidents.select_related("source", "lead").iterator(500):
        reason, told, lead = _reason(incident), incident.told, incident.lead
        if told == "accepted" or (told and reason == "unknown"):
            told = "recovered" if reason == "unknown" else "open"
        was_due = told == "" or (told, incident.state) == ("open", "recovered")
        is_due = was_due and not incident.historic and reason in ("", "recovered", "slowed")
        is_stale = not told and lead and incident.explained != f"{lead.old_id} {lead.new_id}"
        incidents.filter(pk=incident.pk).update(
            reason=reason,
            told=told,
            news_at=incident.opened_at if is_due else None,
            explained="" if is_stale else incident.explained,
        )
        if is_stale:
            incident.hits.filter(pk=lead.pk).update(explained="")


def fill_announcements(apps: Any, _: Any) -> None:
    announcement = apps.get_model("ingest", "Announcement")
    known = set(apps.get_model("ingest", "Incident").objects.values_list("pk", flat=True))
    messages = apps.get_model("ingest", "Delivery").objects.values_list("pk", "message")
    rows = [
        announcement(delivery_id=pk, incident_id=mention["id"])
        for pk, message in messages
        for mention in message.get("incidents", [])
        if mention["id"] in known
    ]
    announcement.objects.bulk_create(rows, batch_size=500)


def fill_series(apps: Any, _: Any) -> None:
    apps.get_model("ingest", "Series").objects.filter(dirty=True).update(review_from="")
    builds = apps.get_model("ingest", "Build").objects.filter(state="measured")
    builds.filter(candidate=True).update(judged=True)
    releases = builds.filter(series__channel="release", candidate=False, judged=True)
    for build in releases.filter(backfill=False, position__gt=F("series__first_position")):
        higher = releases.filter(series=build.series_id, position__gt=build.position)
        if first := higher.filter(seen_at__lt=build.seen_at).aggregate(at=Min("position"))["at"]:
            builds.filter(pk=build.pk).update(overtaken_by=first)


def _reason(incident: Any) -> str:
    if incident.state == "open":
        return ""
    if incident.state == "accepted":
        return "accepted" if incident.accepted_at else "noted"
    still_fails = incident.source is not None and incident.source.error
    if still_fails or incident.hits.filter(recovered_by=None).exists():
        return "unknown"
    return "slowed" if incident.kind == "forecast" else "recovered"


def _level(apps: Any, hit: Any) -> float:
    incident, rule = hit.incident, hit.incident.rule
    if incident.kind == "ceiling":
        return float(hit.amount)
    if incident.kind == "headroom":
        return float(hit.amount * (0.99 - (rule.warn_percent if rule else 10) / 100))
    if incident.kind == "forecast":
        typed = incident.project.rules.exclude(limit="").values_list("limit", flat=True)
        limits = [parse_limit(text, None) for text in typed]
        return next((limit.bytes for limit in limits if limit.title == hit.subject), 0)
    if incident.kind == "creep":
        level = min(hit.before + hit.amount / 2, hit.after - hit.amount / 2)
    elif incident.kind in ("step", "drop") and rule:
        least = max(rule.min_bytes or 0, hit.before * (rule.min_percent or 0) / 100, 1)
        margin = min(least - 1, abs(hit.after - hit.before) / 2)
        level = hit.before + (margin if incident.kind == "step" else -margin)
    else:
        level = hit.before
    return float(level * _share_of_one_copy(apps, hit))


def _share_of_one_copy(apps: Any, hit: Any) -> float:
    """A rule on one binary counted all of its copies."""
    summaries = apps.get_model("ingest", "BuildBlob").objects.filter(part="summary")
    summary = summaries.filter(build=hit.good_id).first() if hit.incident.binary else None
    if summary is None or not hit.before:
        return 1
    binaries = json.loads(zstandard.decompress(summary.blob.data))["binaries"]
    point = Point(Mark("", 0), {}, binaries={each["path"]: each["bytes"] for each in binaries})
    return float((Gauge("binary", hit.incident.binary).read(point) or hit.before) / hit.before)


class Migration(migrations.Migration):
    dependencies = [("ingest", "0002_one_judge")]

    operations = [
        migrations.RunPython(fill, migrations.RunPython.noop)
        for fill in (fill_hits, fill_incidents, fill_announcements, fill_series)
    ]
