"""Events that come from builds that are missing: silence, and builds that cannot be measured."""

from datetime import date

from django.utils import timezone

from ingest.judging.points import History
from ingest.models import Build, Series
from ingest.models.builds import SERIES_KEY
from sizetrack.sources.variants import UNLABELLED
from sizetrack.watch import model as watch
from sizetrack.watch.detect import is_silent

GAP_KINDS = ("silence", "build_failed")


def find_gaps(series: Series, history: History, rules: list[watch.Rule]) -> list[watch.Event]:
    """Only gaps that stand now. Adds the moments of failed builds to the history."""
    rule = next((rule for rule in rules if rule.kind == "silence"), None)
    if rule is None:
        return []
    events = []
    latest = latest_of(series)
    failed = series.builds.filter(state=Build.State.FAILED, due_at=None, candidate=False)
    if (
        first := failed.filter(position__gte=latest.position if latest else "")
        .order_by("position", "id")
        .first()
    ):
        history.moments[first.pk] = first.moment
        events.append(watch.Event(rule.id, "build_failed", None, first.pk, 0, 0))
    elif series.latest_id and is_overdue(series, rule):
        events.append(
            watch.Event(rule.id, "silence", None, series.latest_id, 0, 0, amount=rule.days)
        )
    return events


def latest_of(series: Series) -> Build | None:
    """Unlabelled builds move to their variant's series once measured; only failed ones stay."""
    if series.latest or series.variant != UNLABELLED:
        return series.latest
    key = {
        f"series__{field}": getattr(series, field)
        for field in ("project", *SERIES_KEY)
        if field != "variant"
    }
    return Build.objects.history().filter(**key).last()


def is_overdue(series: Series, rule: watch.Rule) -> bool:
    if series.channel != Series.Channel.NIGHTLY or not series.latest:
        return False
    return is_silent(_last_news(series.latest), timezone.now().date(), rule)


def was_silent_when_found(build: Build, rule: watch.Rule) -> bool:
    return is_silent(_last_news(build), build.seen_at.date(), rule)


def _last_news(build: Build) -> date:
    return build.day if build.backfill else max(build.day, build.seen_at.date())
