"""Retire series, by hand or because they have stopped. A retired series holds nothing open."""

from django.utils import timezone

from ingest.judging.incidents import refresh
from ingest.models import Build, Hit, Project, Series
from ingest.models.builds import FROM_THE_END
from ingest.storage.placing import request_review
from sizetrack.model.grouping import grouped
from sizetrack.watch.points import Mark
from sizetrack.watch.retirement import BEHIND_RELEASES, has_stopped


def retire(series: Series, retired: bool = True) -> None:
    with series.project.locked():
        set_retired(series, retired)
        request_review(series.pk, FROM_THE_END)


def set_retired(series: Series, retired: bool) -> None:
    """Call with the project locked."""
    series.retired_at = (series.retired_at or timezone.now()) if retired else None
    series.save(update_fields=["retired_at"])
    standing = series.hits.filter(recovered_by=None, incident__accepted_at=None)
    for incident_id in sorted(set(standing.values_list("incident", flat=True))):
        refresh(incident_id, is_news=True)


def retire_stopped(project: Project) -> None:
    """Not a series of which something is still to be judged or told."""
    all_series = list(project.series.filter(latest__isnull=False).select_related("latest"))
    lines = grouped(all_series, lambda series: (series.package, series.channel))
    newest = {line: _newest_marks(alike) for line, alike in lines.items()}
    today = timezone.now().date()
    for series in all_series:
        if series.retired_at or series.review_from is not None or series.latest is None:
            continue
        marks = newest[series.package, series.channel]
        untold = Hit.objects.filter(series=series, incident__news_at__isnull=False)
        found = series.latest.seen_at.date()
        if has_stopped(series.track, found, today, marks) and not untold.exists():
            with project.locked():
                set_retired(series, True)


def _newest_marks(alike: list[Series]) -> list[Mark]:
    """Of all of them: the series that is furthest on may be a new one, with a single build."""
    ids = [row[0] for series in alike for row in series.recent[-BEHIND_RELEASES:]]
    rows = Build.objects.filter(pk__in=ids).order_by("-position", "-id")
    return [build.mark for build in rows.only("position", "day", "overtaken_by")]
