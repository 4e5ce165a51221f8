"""Put what version 1.0.0 knew into the new columns. No state or figure changes."""

import json
import re
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Any

import zstandard
from django.db import migrations
from django.db.models import F, Min

# How limits and paths were read then. These never follow the product.
_NAMED_LIMITS = {
    "pypi": ("PyPI's default file limit (100 MiB)", 100 * 2**20),
    "pypi-max": ("PyPI's highest file limit (1 GiB)", 2**30),
    "link": ("the link limit (2 GiB)", 2**31),
    "protobuf": ("protobuf's message limit (2 GiB)", 2**31 - 1),
    "github": ("GitHub's release asset limit (2 GiB)", 2**31 - 1),
    "lambda": ("AWS Lambda's unzipped limit (250 MiB)", 250 * 2**20),
    "lambda-zip": ("AWS Lambda's direct upload limit (50 MiB)", 50 * 2**20),
}
_FOLDER_RULES = [
    (r"^[^/]+-[^/]+\.(dist-info|data|egg-info)(?=/|$)", r"*.\1"),
    (r"^[^/]+\.libs(?=/|$)", "*.libs"),
    (r"(^|/)python3\.[0-9]+t?(?=/|$)", r"\1python3.*"),
    (r"/[^/]+-[^/]+\.(dist-info|egg-info)(?=/|$)", r"/*.\1"),
]
_NAME_RULES = [
    (r"(-(?:[0-9a-f]{8}|[0-9a-f]{32}))+(?=\.)", ""),
    (r"\.(cpython-[^.]+|cp3[0-9]+t?-[^.]+|pypy[0-9]+-[^.]+|abi3t?)(?=\.)", ""),
    (r"(\.[0-9]+)*\.(so|dylib)(\.[0-9]+[a-z]?)*$", r".\2"),
    (r"(?<=64)(_[0-9]+)+(?=\.dll$)", ""),
]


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
        return next((size for title, size in map(_limit, typed) if title == hit.subject), 0)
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
    matching = [each["bytes"] for each in binaries if _matches(each["path"], hit.incident.binary)]
    return float((max(matching, default=0) or hit.before) / hit.before)


def _limit(typed: str) -> tuple[str, int]:
    """The title and bytes of a limit, which was checked when it was stored."""
    text = typed.strip().lower()
    if text in _NAMED_LIMITS:
        return _NAMED_LIMITS[text]
    number, unit = re.findall(r"([0-9.,_]+)\s*([a-z]*)", text)[0]
    power = "bkmgt".index(unit[:1] or "b")
    size = int(Decimal(number.replace(",", "")) * (1024 if "i" in unit else 1000) ** power)
    return f"the ceiling of {_in_words(size)}", size


def _in_words(size: float) -> str:
    if size < 999.5:
        return f"{size:.0f} B"
    for unit in ("kB", "MB", "GB", "TB"):
        size /= 1000
        if size < 999.5:
            break
    return f"{size:.{2 if size < 9.995 else 1 if size < 99.95 else 0}f} {unit}"


def _matches(path: str, pattern: str) -> bool:
    path, pattern = _stable(path), _stable(pattern)
    return fnmatchcase(path, pattern) or fnmatchcase(path.rpartition("/")[2], pattern)


def _stable(path: str) -> str:
    folder, slash, name = path.rpartition("/")
    for pattern, replacement in _FOLDER_RULES:
        folder = re.sub(pattern, replacement, folder)
    for pattern, replacement in _NAME_RULES:
        name = re.sub(pattern, replacement, name)
    return folder + slash + name


class Migration(migrations.Migration):
    dependencies = [("ingest", "0002_one_judge")]

    operations = [
        migrations.RunPython(fill, migrations.RunPython.noop)
        for fill in (fill_hits, fill_incidents, fill_announcements, fill_series)
    ]
