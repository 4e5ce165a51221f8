"""The build that a stored build stands against."""

from ingest.judging.forerunners import forerunner_of, nearest, series_before, series_like
from ingest.models import Build, Series
from ingest.models.builds import BuildQuerySet
from sizetrack.sources.order import branch_of


def baseline_of(build: Build) -> Build | None:
    """In its own series, or that of the nearest Python or platform, or the other channel."""
    series = build.series
    if build.candidate:
        found = _for_candidate(build, series) or _for_new_tag(build)
    elif build.after_skipped:
        return build.neighbour()
    else:
        found = build.neighbour() or forerunner_of(series)
    return found or _in_other_channel(build)


def is_very_first(build: Build) -> bool:
    """Whether its project had no build before it. The builds of a first version all count so."""
    others = Build.objects.history().filter(series__project=build.series.project_id)
    if build.candidate:
        return not others.exists()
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
    other = _latest_of(build.series, series_like(build.series))
    return _for_candidate(build, other) if other else None


def _in_other_channel(build: Build) -> Build | None:
    """A first release follows the nightlies that were there when it came, and the reverse."""
    (channel,) = set(Series.Channel.values) - {build.series.channel}
    if (other := _latest_of(build.series, series_like(build.series, channel))) is None:
        return None
    history = other.builds.history()
    known = history if build.candidate else history.filter(seen_at__lt=build.seen_at)
    return on_branch(known, build).last() or known.last()


def _latest_of(series: Series, others: list[Series]) -> Series | None:
    moments = {each.pk: each.latest.moment for each in others if each.latest}
    return nearest(series, [each for each in others if each.pk in moments], moments)


def on_branch(builds: BuildQuerySet, build: Build) -> BuildQuerySet:
    major, minor = branch_of(build.version)
    return builds.filter(version__regex=rf"^{major}\.{minor}([^0-9]|$)")
