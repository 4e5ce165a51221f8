"""The weekly digest: each variant's size and change, its room, and what is still open."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date, timedelta

from django.utils import timezone

from ingest.alerts import links
from ingest.alerts.delivery import enqueue
from ingest.alerts.destinations import takers
from ingest.alerts.message import Message
from ingest.judging.headroom import headroom_of, with_index_limit
from ingest.models import Build, Incident, Project
from ingest.models.destinations import DIGEST
from sizetrack.model.grouping import grouped
from sizetrack.model.limits import Headroom
from sizetrack.sizes import format_delta, format_size, format_step
from sizetrack.text import count_of, natural_key
from sizetrack.watch.rules.forecast import RECENT_BUILDS, daily_rate

_WEEK = timedelta(days=7)
_MOST_LINES = 30


def send_digest_if_due(project: Project) -> None:
    """The first goes as soon as it is switched on and a build is measured."""
    now = timezone.now()
    due = Project.objects.filter(pk=project.pk, digest=True).exclude(digest_at__gt=now - _WEEK)
    if not (due.exists() and project.series.exclude(latest=None).exists()):
        return
    with project.locked():
        if (destinations := takers(project, (), [DIGEST])) and due.update(digest_at=now):
            for each in destinations:
                enqueue(project, digest_of(project, each.covers), [each])


def digest_of(project: Project, covers: Callable[[str], bool] = lambda variant: True) -> Message:
    today = timezone.now().date()
    variants = _variants(project, covers)
    rooms = headroom_of(builds[0] for builds in variants)
    lines = [
        " ".join([_line(b[0], with_index_limit(b[0], rooms[b[0].pk]), today), *_beside(b, today)])
        for b in variants
    ]
    incidents = [
        _open(incident, today)
        for incident in project.incidents.open_work()
        .prefetch_related("hits__series")
        .order_by("id")
        if not (hits := incident.hits.all()) or any(covers(hit.series.variant) for hit in hits)
    ]
    sections = {"Sizes": _cut(lines), "Open incidents": _cut(incidents) or ["None."]}
    url = links.project(project.name)
    return Message("digest", project.name, f"The week to {today}", url, sections=sections)


def _variants(project: Project, covers: Callable[[str], bool]) -> list[list[Build]]:
    """The latest builds of each one's Pythons and platforms, the largest first."""
    live = project.series.filter(retired_at=None).values("latest")
    builds = Build.objects.filter(pk__in=live).select_related("series").order_by("-download_bytes")
    covered = (build for build in builds if covers(build.series.variant))
    lines = grouped(covered, lambda b: (b.series.package, b.series.variant, b.series.channel))
    return sorted(lines.values(), key=lambda alike: natural_key(alike[0].series.label))


def _week_before(build: Build, today: date) -> Build | None:
    return build.series.builds.history().filter(day__lte=today - _WEEK).last()


def _beside(builds: list[Build], today: date) -> Iterator[str]:
    """What the largest build's figures would hide."""
    befores = ((_week_before(build, today) or build, build) for build in builds)
    sizes = {new: (old.sizes["download"], new.sizes["download"]) for old, new in befores}
    most = max(sizes, key=lambda build: abs(sizes[build][1] - sizes[build][0]))
    if most != builds[0]:
        yield f"{most.series.label} changed most: {format_step(*sizes[most])}."
    unmeasured = Build.objects.unmeasured().filter(candidate=False)
    newer = Counter(
        "failed" if each.state == Build.State.FAILED else "not measured yet"
        for build in builds
        for each in unmeasured.filter(series=build.series, position__gt=build.position)
    )
    yield from (f"{count_of(count, 'newer build')}: {words}." for words, count in newer.items())


def _line(build: Build, rooms: list[Headroom], today: date) -> str:
    history, sizes = build.series.builds.history(), build.sizes
    text = f"{build.series.label} {build.version}: {format_size(sizes['download'])} to download"
    before = _week_before(build, today)
    if before and before.pk != build.pk:
        text += f", {format_step(before.sizes['download'], sizes['download'])} in a week"
    else:
        text += ", built over a week ago" if before else ", first built this week"
    text += f"; {format_size(sizes['installed'])} installed."
    if rooms:
        text += f" For {rooms[0].subject}, it is {rooms[0].text}."
    recent = history.reverse().values_list("day", "download_bytes")[:RECENT_BUILDS]
    if rate := daily_rate([(day, size or 0) for day, size in recent][::-1]):
        text += f" The download's recent rate is {format_delta(round(rate))} a day"
        ahead = [r for r in rooms if r.applies_to == "download" and r.headroom_bytes > 0]
        if ahead:
            days = count_of(max(round(ahead[0].headroom_bytes / rate), 1), "day")
            text += f", which reaches {ahead[0].title} in about {days}"
        return f"{text}."
    return f"{text} It has no steady growth."


def _open(incident: Incident, today: date) -> str:
    age = count_of((today - incident.opened_at.date()).days, "day")
    return f"{incident.pk}: {incident.title}, open for {age}. {incident.assignment}".strip()


def _cut(lines: list[str]) -> list[str]:
    rest = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], f"And {rest:,} more."] if rest > 0 else lines
