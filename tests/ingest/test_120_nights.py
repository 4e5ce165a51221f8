"""Four months of two variants, one of them for two Pythons, through an index, workers and Slack."""

from datetime import timedelta
from functools import cache
from types import SimpleNamespace

import pytest
from django.utils import timezone

from ingest.alerts import delivery
from ingest.intake import polling
from ingest.models import Build, Delivery, Incident
from ingest.pipeline import settle, work
from tests.builders.archives import demo_wheel
from tests.builders.names import nightly
from tests.support.history import add_rule, tracked

STEP, REVERT, SKIPPED, CREEP_STARTS, ARCH_LOST, CEILING, LATE = 10, 13, 20, 30, 85, 100, 99


@cache
def wheel_of(night, variant):
    return demo_wheel(
        archs=("sm_70",) if night >= ARCH_LOST and variant == "cu111" else ("sm_70", "sm_75"),
        cudnn=10_000 * (STEP <= night < REVERT),
        host=20_000 + 96 * min(max(night - CREEP_STARTS, 0), 40),
        gpu=40_000 + 60_000 * (night >= CEILING and variant == "cu110"),
    )


class Killed(BaseException):
    pass


def die(*_):
    raise Killed


@pytest.mark.django_db
def test_each_event_gives_one_message_on_its_night_through_429s_500s_and_a_killed_worker(
    index, slack, settings, monkeypatch
):
    settings.SLACK_WEBHOOK_SECRET = slack.webhook
    project = tracked(index)
    project.rules.filter(kind="forecast").update(days=20)
    add_rule(project, "ceiling", limit="100kB")
    clock = [timezone.now()]
    monkeypatch.setattr(timezone, "datetime", SimpleNamespace(now=lambda tz: clock[0]))
    start, told = clock[0], {}

    for night in range(1, 121):
        clock[0] = start + timedelta(days=night - 1)
        for published, variant, python in published_on(night):
            name = nightly(published, variant, python)
            index.publish(name, wheel_of(published, variant), hashed=True)
        for file in list(index.files.values())[:-15]:
            file.listed = False
        polling.request_poll(project)
        polling.poll(project)
        assert all(work())
        settle(project)
        if Delivery.objects.filter(state="pending").exists():
            with monkeypatch.context() as patch, pytest.raises(Killed):
                patch.setitem(delivery._SENDERS, "slack", die)
                delivery.deliver_due()
            slack.replies = [(429, b"rate_limited", {"Retry-After": "30"}), (500, b"")]
        before = len(slack.messages)
        for _ in range(5):
            delivery.deliver_due()
            clock[0] += timedelta(seconds=200)
        if texts := slack.texts[before:]:
            (told[night],) = texts

    creep = Incident.objects.get(kind="creep")
    first = len(wheel_of(1, "cu110"))
    creep_night = next(
        n for n in range(CREEP_STARTS, 121) if len(wheel_of(n, "cu110")) >= first * 1.03
    )
    expected = {
        STEP: ["demo: download size grew by", "cu110 and cu111 (3 series)", "• cuDNN (+"],
        REVERT: ["Recovered: demo: download size grew by"],
        creep_night: ["demo: download size crept up by", "• Host code and data grew by"],
        ARCH_LOST: [
            "demo: lost sm_75",
            "spared: cu110",
            "• Dropping sm_75 saved",
        ],
        CEILING: [
            "passed the ceiling of 100 kB",
            "cu110 (2 series); spared: cu111",
            "• The project's own GPU code grew by",
        ],
    }
    assert told.keys() == expected.keys()
    assert [
        (night, part)
        for night, parts in expected.items()
        for part in parts
        if part not in told[night]
    ] == []
    assert creep.hits.count() == 3
    assert Incident.objects.get(kind="ceiling").hits.get(
        series__python="cp310"
    ).good.filename == nightly(LATE, "cu110", "cp310")
    assert Build.objects.history().count() == 119 * 3


def published_on(night):
    late = (LATE, "cu110", "cp310")
    builds = [(night, "cu110", "cp38"), (night, "cu110", "cp310"), (night, "cu111", "cp38")]
    on_time = [build for build in builds if night != SKIPPED and build != late]
    return [*on_time, late] if night == LATE + 4 else on_time
