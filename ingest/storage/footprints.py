"""Ask for footprints, and store and load them."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from ingest.models import Breakdown, Build, Project, Resolution, Series
from ingest.models.footprints import pack, unpack
from ingest.queues import afresh
from ingest.storage.breakdowns import by_package
from ingest.storage.placing import request_review
from sizetrack.errors import SizetrackError
from sizetrack.model.footprint import Footprint
from sizetrack.naming.order import is_final

_DAILY = timedelta(days=1)
_STILL_NEWS = timedelta(days=2)
_BATCH = 500


class NoFootprintError(SizetrackError):
    pass


def request_footprints(builds: QuerySet[Build]) -> None:
    """For those that should have one and do not, even if they have failed before."""
    wanted = builds.filter(
        # A candidate gets one only when the gate asks.
        Q(source__footprints=True, candidate=False) | Q(candidate=True, resolution__isnull=False),
        series__format="whl",
        state=Build.State.MEASURED,
        footprint_bytes=None,
    )
    now = timezone.now()
    Resolution.objects.filter(build__in=wanted).update(**afresh())
    unasked = wanted.filter(resolution=None).values_list("pk", flat=True)
    rows = [Resolution(build_id=pk, due_at=now) for pk in unasked]
    Resolution.objects.bulk_create(rows, _BATCH, ignore_conflicts=True)


def request_daily(project: Project, force: bool = False) -> None:
    now = timezone.now()
    idle = Resolution.objects.filter(build__in=latest_releases(project.pk), due_at=None)
    idle.filter(Q() if force else Q(tried_at__lte=now - _DAILY)).update(**afresh())


def latest_releases(project_id: int) -> list[int]:
    """The builds of each package's highest final version: what `pip install` takes today."""
    builds = Build.objects.history().filter(
        source__project=project_id,
        source__footprints=True,
        series__channel=Series.Channel.RELEASE,
        series__retired_at=None,
        yanked=False,
    )
    highest: dict[str, str] = {}
    found = []
    for pk, package, version in builds.reverse().values_list("pk", "series__package", "version"):
        if is_final(version) and highest.setdefault(package, version) == version:
            found.append(pk)
    return found


@transaction.atomic
def save_footprint(build: Build, footprint: Footprint) -> None:
    row = Build.objects.filter(pk=build.pk)
    if not row.update(footprint_bytes=footprint.download_bytes):  # it has been deleted
        return
    Resolution.objects.filter(build=build).update(original=pack(footprint))
    Breakdown.objects.update_or_create(
        build=build,
        dimension=Breakdown.Dimension.PACKAGE,
        defaults={"sizes": by_package(footprint)},
    )
    if build.candidate:
        return
    # The rules may have seen the build already, and what they find in its footprint is news too.
    row.filter(backfill=False, seen_at__gt=timezone.now() - _STILL_NEWS).update(judged=False)
    request_review(*row.values_list("series", "position").get())


def load_footprint(build: Build) -> Footprint:
    resolution = Resolution.objects.filter(build=build).first()
    if resolution and (footprint := unpack(resolution.original)):
        return footprint
    reason = "its source does not track footprints, or it is no wheel."
    if resolution:
        reason = resolution.error or "it has not been resolved yet."
    raise NoFootprintError(f"{build.filename} has no footprint: {reason}")
