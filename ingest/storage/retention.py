"""Which builds keep their detail. Sizes, breakdowns and summaries are kept for ever."""

from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from ingest.models import Build, BuildBlob, Hit, Series, SharedBlob
from sizetrack.model.grouping import chunks

_CANDIDATE_DAYS = 30
_BATCH = 200


def policy() -> str:
    return (
        "Sizes by binary, section, arch and component are kept for ever. Files, source files, "
        "kernels and symbols are kept for every release, for the newest "
        f"{settings.KEEP_RECENT} nightlies of each series, for the first nightly of each month, "
        f"for both sides and the end of each incident, "
        f"and for {_CANDIDATE_DAYS} days for a candidate."
    )


def thinnable() -> list[int]:
    old = timezone.now() - timedelta(days=_CANDIDATE_DAYS)
    found = list(
        Build.objects.filter(candidate=True, has_detail=True, seen_at__lt=old).values_list(
            "pk", flat=True
        )
    )
    reviewed = list(Series.objects.filter(channel=Series.Channel.NIGHTLY, review_from=None))
    # Read after those, so that all their hits are in. A side may lie in another series.
    sides = Hit.objects.values_list("good", "bad", "old", "new", "recovered_by")
    keep = {build for builds in sides for build in builds}
    for series in reviewed:
        history = list(series.builds.history().values_list("pk", "day", "has_detail"))
        keep |= {pk for pk, _, _ in history[-settings.KEEP_RECENT :]}
        keep |= {*{(day.year, day.month): pk for pk, day, _ in reversed(history)}.values()}
        found += [pk for pk, _, has_detail in history if has_detail and pk not in keep]
    return found


def thin() -> int:
    """Apply the policy, and return how many builds lost their detail."""
    builds = thinnable()
    for batch in chunks(builds, _BATCH):
        with transaction.atomic():
            BuildBlob.objects.filter(build__in=batch).exclude(part=BuildBlob.SUMMARY).delete()
            Build.objects.filter(pk__in=batch).update(has_detail=False)
    # If a new build has just begun to share one of these, the next sweep gets the others.
    with suppress(IntegrityError):
        SharedBlob.objects.filter(~Exists(BuildBlob.objects.filter(blob=OuterRef("pk")))).delete()
    return len(builds)
