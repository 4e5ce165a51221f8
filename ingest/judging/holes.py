"""The unmeasured files that could hide what holds a build back. Outlines among them are queued."""

from dataclasses import dataclass, field
from datetime import date, timedelta

from django.db.models import Exists, Max, Min, OuterRef, Q, QuerySet

from ingest.intake.outlines import queue_allowed
from ingest.judging import history
from ingest.judging.forerunners import bare_outlines, series_before
from ingest.models import Build, Hit, OutlinedFile, Series
from ingest.models.builds import BuildQuerySet
from sizetrack.model.quantities import MEASURES
from sizetrack.naming.order import moment_of
from sizetrack.naming.variants import UNLABELLED
from sizetrack.text import count_of, join_words
from sizetrack.watch.events import Settings
from sizetrack.watch.gate.ruling import HARM_DAYS
from sizetrack.watch.points import Mark, Point
from sizetrack.watch.review import review


@dataclass
class Needs:
    """What the server lacks to rule, and whether it is at work on any of that."""

    unknowns: list[str] = field(default_factory=list)
    measuring: bool = False

    def add(self, unknown: str, is_coming: bool = False) -> None:
        self.unknowns.append(unknown)
        self.measuring |= is_coming


def fill_holes(
    needs: Needs, series: Series, position: str, point: Point, rules: list[Settings]
) -> None:
    """For a build at this position: the file before it, and all whose lost archs would count."""
    watches_archs = any(rule.kind == "arch" for rule in rules)
    horizon = point.mark.day - timedelta(days=HARM_DAYS) if watches_archs else date.max
    outlines = _where_creep_began(series, position, point, rules)
    builds: list[Build] = []
    earlier: Series | None = series
    while earlier:
        start, is_whole = _start_of_need(earlier, position, horizon)
        span = {"position__gte": start, "position__lt": position}
        outlines += _unqueued(earlier).filter(**span)
        builds += _unmeasured(earlier).filter(**span).leading_to(position)
        position, earlier = moment_of(start), None if is_whole else series_before(earlier, start)
    measure_outlines(needs, list(dict.fromkeys(outlines)), builds)


def measure_outlines(needs: Needs, outlines: list[OutlinedFile], builds: list[Build]) -> None:
    """`builds` are unmeasured too, and have been queued before."""
    if outlines:
        with outlines[0].source.project.locked():
            bare = OutlinedFile.objects.filter(pk__in=[each.pk for each in outlines], build=None)
            _, held = queue_allowed(bare.select_related("source__project"))
        for source, size in held.items():
            needs.add(
                "A stretch of its history is only outlined, and could hide a lost arch or a jump. "
                f"{source.ask_for(size)} Or let history begin later, with --since."
            )
        queued = OutlinedFile.objects.filter(pk__in=[each.pk for each in outlines]).values("build")
        builds = [*builds, *Build.objects.filter(pk__in=queued).exclude(state=Build.State.MEASURED)]
    if waiting := [build for build in builds if build.state != Build.State.FAILED]:
        versions = join_words(dict.fromkeys(build.version for build in waiting), most=4)
        needs.add(
            f"It depends on {count_of(len(waiting), 'build')} ({versions}) that the server has "
            "still to measure. Ask again once it has, or run `sizetrack sync`.",
            is_coming=True,
        )
    for build in (build for build in builds if build.state == Build.State.FAILED):
        project = build.series.project.name
        needs.add(
            f"It follows {build.filename}, which could not be measured. Try that again with "
            f"`sizetrack sync {project} --retry`, or pass over it with `sizetrack incident "
            f"{project} --accept-build {build.pk} --reason TEXT`."
        )


def _start_of_need(series: Series, position: str, horizon: date) -> tuple[str, bool]:
    """The position before the first file that counts, or else that file's; and which it is."""
    tables = _published(series), _unqueued(series)
    recent = (files.filter(position__lt=position, day__gte=horizon) for files in tables)
    first = min(files.aggregate(at=Min("position"))["at"] or position for files in recent)
    older = (files.filter(position__lt=first) for files in tables)
    before = max(files.aggregate(at=Max("position"))["at"] or "" for files in older)
    return before or first, bool(before)


def _published(series: Series) -> BuildQuerySet:
    """An unlabelled build lies in a series of its own until its files have shown its variant."""
    unplaced = Q(**series.key("series__", variant=UNLABELLED)) & ~Q(state=Build.State.MEASURED)
    return Build.objects.filter(Q(series=series) | unplaced, candidate=False)


def _unmeasured(series: Series) -> BuildQuerySet:
    """Without those that were yanked, replaced or accepted as they are."""
    later = Build.objects.filter(
        source=OuterRef("source"), path=OuterRef("path"), pk__gt=OuterRef("pk")
    )
    unmeasured = _published(series).exclude(state=Build.State.MEASURED)
    accepted = Hit.objects.filter(bad=OuterRef("pk"), incident__accepted_at__isnull=False)
    return unmeasured.filter(~Exists(later), ~Exists(accepted), yanked=False, accepted_at=None)


def _unqueued(series: Series) -> QuerySet[OutlinedFile]:
    """A source that was given bounds has said where its history begins."""
    return bare_outlines(series).filter(source__outlined=True)


def _where_creep_began(
    series: Series, position: str, point: Point, rules: list[Settings]
) -> list[OutlinedFile]:
    """Outlines show sizes, so they can tell whether creep would be found in this very build."""
    read = _unqueued(series).filter(position__lt=position).exclude(download_bytes=None)
    sized = [
        rule for rule in rules if rule.kind in ("step", "creep") and rule.gauge.quantity in MEASURES
    ]
    if not any(rule.kind == "creep" for rule in sized) or not (outlines := list(read)):
        return []
    points = history.load_points(series.builds.history().filter(position__lt=position), [])
    points += [
        Point(
            Mark(each.position, -each.pk, each.day),
            {"download": each.download_bytes or 0, "installed": each.installed_bytes or 0},
        )
        for each in outlines
    ]
    events = review([*sorted(points, key=lambda each: each.mark), point], sized)
    starts = [e.good for e in events if e.kind == "creep" and e.bad == point.mark and e.good]
    return [each for each in outlines if any(each.position >= start.position for start in starts)]
