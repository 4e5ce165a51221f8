"""The build that a stored build stands against."""

from ingest.judging.forerunners import (
    forerunner_of,
    in_other_channel,
    latest_of,
    on_branch,
    series_before,
    series_like,
)
from ingest.models import Build, OutlinedFile, Series


def baseline_of(build: Build) -> Build | None:
    """In its own series, or that of the nearest Python or platform, or the other channel."""
    if build.candidate:
        found = _for_candidate(build, build.series) or _for_new_tag(build)
        return found or in_other_channel(build)
    return build.neighbour() or (None if build.after_skipped else forerunner_of(build.series))


def is_very_first(build: Build) -> bool:
    """Whether its project had no build before it. The builds of a first version all count so."""
    project = build.series.project_id
    if build.candidate:
        listed = Build.objects.filter(series__project=project, candidate=False, accepted_at=None)
        outlined = OutlinedFile.objects.filter(source__project=project)
        measured = Build.objects.history().filter(series__project=project)
        return not (measured.exists() or listed.exists() or outlined.exists())
    others = Build.objects.history().filter(series__project=project)
    line = {"series__package": build.series.package, "series__channel": build.series.channel}
    earlier = others.filter(**line, position__lt=build.moment)
    known_before = (
        others.exclude(**line).exclude(version=build.version).filter(seen_at__lt=build.seen_at)
    )
    return not (build.after_skipped or earlier.exists() or known_before.exists())


def _for_candidate(build: Build, series: Series) -> Build | None:
    """What it would follow if it were published; if that is nothing, the latest."""
    history = series.builds.history()
    if series.channel == Series.Channel.RELEASE:
        return (
            history.filter(position__lte=build.position).leading_to(build.position).last()
            or history.last()
        )
    return on_branch(history, build).last() or history.last()


def _for_new_tag(build: Build) -> Build | None:
    is_release = build.series.channel == Series.Channel.RELEASE
    other = series_before(build.series, build.position) if is_release else None
    if other:
        earlier = other.builds.history().filter(position__lt=build.moment)
        return earlier.leading_to(build.position).last()
    other = latest_of(build.series, series_like(build.series))
    return _for_candidate(build, other) if other else None
