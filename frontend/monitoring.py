"""/healthz and /metrics."""

from collections.abc import Callable, Iterator
from typing import Any

import redis
from django.conf import settings
from django.db import Error as DatabaseError
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from frontend.queries.series import measured_series
from ingest.models import Build, Delivery, Incident, Project, Source
from ingest.models.builds import SERIES_KEY
from ingest.storage.room import disk_trouble


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    checks = {"database": _check(Project.objects.exists), "broker": "not used"}
    if settings.CELERY_BROKER_URL:
        checks["broker"] = _check(_ping_broker)
    if trouble := disk_trouble():
        checks |= {"disk": "down", "reason": trouble}
    healthy = "down" not in checks.values()
    return JsonResponse(
        {"status": "ok" if healthy else "down", **checks}, status=200 if healthy else 503
    )


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    return HttpResponse(generate_latest(_Gauges()), content_type=CONTENT_TYPE_LATEST)


def disk_notice(request: HttpRequest) -> dict[str, str]:
    """For the top of every page."""
    return {"disk_trouble": disk_trouble()}


def _check(probe: Callable[[], object]) -> str:
    try:
        probe()
    except (DatabaseError, redis.RedisError, OSError, ValueError):
        return "down"
    return "ok"


def _ping_broker() -> None:
    with redis.Redis.from_url(
        settings.CELERY_BROKER_URL, socket_timeout=2, socket_connect_timeout=2
    ) as broker:
        broker.ping()


def _by_state(rows: QuerySet[Any], states: list[str]) -> dict[str, int]:
    return dict.fromkeys(states, 0) | dict(rows.values_list("state").annotate(Count("pk")))


class _Gauges(Collector):
    """Read from the database on each scrape, so every web process gives the same answer."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        incidents = _by_state(Incident.objects.all(), Incident.State.values)
        open_work = Incident.objects.open_work().count()
        incidents |= {"open": open_work, "history": incidents["open"] - open_work}
        builds = _by_state(Build.objects.all(), Build.State.values)
        deliveries = _by_state(Delivery.objects.all(), Delivery.State.values)
        for name, text, counts in (
            ("builds", "Builds by state: the queue and the failures.", builds),
            ("deliveries", "Messages by state.", deliveries),
            ("incidents", "Incidents by state. What was found in history is not open.", incidents),
        ):
            gauge = GaugeMetricFamily(f"sizetrack_{name}", text, labels=["state"])
            for state, count in counts.items():
                gauge.add_metric([state], count)
            yield gauge

        labels = ["project", "source"]
        age = GaugeMetricFamily(
            "sizetrack_poll_age_seconds", "Time since the last poll.", labels=labels
        )
        failures = GaugeMetricFamily(
            "sizetrack_poll_failures", "Failed polls in a row.", labels=labels
        )
        for source in Source.objects.pollable().select_related("project"):
            key = [source.project.name, str(source.pk)]
            now = timezone.now()
            age.add_metric(key, (now - (source.polled_at or source.due_at or now)).total_seconds())
            failures.add_metric(key, source.failures)
        yield from (age, failures)

        latest = GaugeMetricFamily(
            "sizetrack_latest_bytes",
            "Each series' latest build.",
            labels=["project", *SERIES_KEY, "size"],
        )
        for series in measured_series():
            key = [series.project.name, *(getattr(series, field) for field in SERIES_KEY)]
            for size, value in series.latest.sizes.items() if series.latest else ():
                latest.add_metric([*key, size], value)
        yield latest
