from datetime import timedelta

import pytest
from django.utils import timezone

from ingest.intake import polling
from ingest.judging.incidents import accept
from ingest.judging.replay import replay
from ingest.models import Build, Delivery, Hit, Incident, Rule
from ingest.pipeline import rules_changed, settle, work
from ingest.storage.deleting import delete_build
from tests.builders.archives import demo_wheel
from tests.builders.gpu import Unit, code, library
from tests.builders.names import nightly, release
from tests.support.history import add_rule, push, small_project, sync, tracked

pytestmark = pytest.mark.django_db
SMALL, LARGE = demo_wheel(), demo_wheel(host=60_000)


@pytest.fixture(autouse=True)
def _default_webhook(settings, slack):
    settings.SLACK_WEBHOOK_SECRET = slack.webhook


@pytest.fixture
def project():
    return small_project()


def titles():
    return [delivery.message["title"] for delivery in Delivery.objects.order_by("id")]


def test_one_event_in_many_series_is_one_incident_that_names_who_was_spared(index, slack):
    project = tracked(index)
    for night in (0, 1):
        for variant in ("cpu", "cu110", "cu111"):
            for python in ("cp38", "cp39"):
                grown = night and variant != "cpu"
                index.publish(
                    nightly(night, variant, python),
                    demo_wheel(cudnn=30_000 * grown, commit=f"abcdef{night}"),
                )
        sync(project)
    (text,) = slack.texts
    assert (Incident.objects.get().hits.count(), Incident.objects.get().causes[0]["subject"]) == (
        4,
        "cuDNN",
    )
    for part in (
        "cu110 and cu111 (4 series); spared: cpu",
        "Series: demo cu110 cp38 linux-x86_64, ",
        "(abcdef0) → ",
        "cuDNN (+",
        "under PyPI's default",
        "at least 1%",
        "/compare/?old=",
    ):
        assert part in text


def test_history_found_on_the_first_sync_makes_incidents_and_sends_nothing(index, slack):
    for night, data in enumerate([SMALL, LARGE, LARGE]):
        index.publish(nightly(night), data)
    project = tracked(index)
    sync(project)
    index.publish(nightly(3), SMALL)
    sync(project)
    assert (Incident.objects.get().state, slack.posts) == ("recovered", [])


def test_a_series_that_arrives_later_joins_silently(project):
    for python in ("cp38", "cp39"):
        push(project, nightly(0, python=python))
        push(project, nightly(1, python=python), host=60_000)
    assert (Incident.objects.get().hits.count(), len(titles())) == (2, 1)


def test_like_steps_many_nights_apart_are_different_incidents(project):
    for variant, first_bad in (("cu110", 1), ("cu111", 5)):
        for night in range(6):
            push(project, nightly(night, variant), host=60_000 if night >= first_bad else 800)
    assert len(titles()) == Incident.objects.count() == 2


@pytest.mark.parametrize(("late_size", "good", "bad"), [(20_000, 2, 4), (60_000, 0, 2)])
def test_a_late_build_narrows_its_incident(project, late_size, good, bad):
    push(project, nightly(0))
    push(project, nightly(4), host=60_000)
    push(project, nightly(2), host=late_size)
    lead = Incident.objects.get().lead
    assert (lead.good.filename, lead.bad.filename, len(titles())) == (
        nightly(good),
        nightly(bad),
        1,
    )


def test_detecting_again_changes_nothing(project):
    for night, size in enumerate([800, 60_000, 800, 90_000, 9000]):
        push(project, nightly(night), host=size)
    before = [list(model.objects.order_by("id").values()) for model in (Incident, Hit, Delivery)]
    rules_changed(project)
    settle(project)
    assert [
        list(model.objects.order_by("id").values()) for model in (Incident, Hit, Delivery)
    ] == before


def test_an_accepted_step_is_normal_and_a_later_drop_is_only_recorded(project):
    push(project, nightly(0))
    push(project, nightly(1), host=60_000)
    accept(Incident.objects.get(), "ada", "Worth it.")
    push(project, nightly(2))
    assert list(Incident.objects.order_by("id").values_list("kind", "state")) == [
        ("step", "accepted"),
        ("drop", "closed"),
    ]
    assert len(titles()) == 1


def test_a_failed_build_is_a_gap_and_is_reported_once_given_up(index):
    index.publish(nightly(0), SMALL)
    project = tracked(index)
    sync(project)
    index.publish(nightly(1), b"<html>")
    for _ in range(4):
        sync(project)
    index.publish(nightly(2), SMALL)
    sync(project)
    assert titles() == [
        "demo: a build cannot be measured",
        "Recovered: demo: a build cannot be measured",
    ]
    assert "HTML" in Delivery.objects.earliest("id").message["note"]


def test_silent_series_are_one_incident_that_recovers_with_the_next_builds(project, monkeypatch):
    for python in ("cp38", "cp39"):
        push(project, nightly(1, python=python))
    now = timezone.now()
    for days, expected in ((2, 0), (3, 1), (9, 1)):
        monkeypatch.setattr(timezone, "now", lambda days=days: now + timedelta(days=days))
        settle(project)
        assert len(titles()) == expected
    for python in ("cp38", "cp39"):
        push(project, nightly(10, python=python))
    assert titles() == [
        f"{prefix}demo: no new nightly for 3 days or more" for prefix in ("", "Recovered: ")
    ]


def test_an_index_that_was_retired_before_we_came_is_not_news(index):
    index.publish(nightly(-400), SMALL)
    sync(tracked(index))
    assert (Incident.objects.get().kind, titles()) == ("silence", [])


def test_a_source_is_reported_on_its_second_failure_and_when_it_is_back(index):
    index.publish(nightly(1), SMALL)
    project = tracked(index)
    counts = []
    for down in (False, True, False, True, True, True, False):
        index.down = down
        sync(project)
        counts.append(len(titles()))
    assert counts == [0, 0, 0, 0, 1, 1, 2]


def test_a_source_that_matches_nothing_is_reported(index):
    index.publish(nightly(1), SMALL)
    sync(tracked(index, match="*cp399*"))
    assert "matches nothing" in titles()[0]


def test_a_rule_can_be_narrowed_to_variants_and_to_one_binary(project):
    project.rules.all().delete()
    add_rule(project, "step", variants=["cu*"], binary="libdemo.so", min_percent=5)
    for variant in ("cpu", "cu110"):
        push(project, nightly(0, variant))
        push(project, nightly(1, variant), extra={"data": bytes(range(256)) * 999})
        push(project, nightly(2, variant), host=60_000)
    assert titles() == ["demo: libdemo.so grew by 40.0 kB (+39%)"]


def test_only_the_projects_own_archs_can_be_lost(project):
    push(project, nightly(0), extra={"libcudnn.so.8": demo_library(("sm_35",))})
    push(project, nightly(1))
    push(project, nightly(2), archs=("sm_70",), extra={"libcudnn.so.8": demo_library(("sm_75",))})
    assert [i.title for i in Incident.objects.filter(kind="arch_lost")] == [
        "demo: lost sm_75 (T4, RTX 20)"
    ]


def test_a_new_rule_finds_history_silently_and_raising_a_ceiling_closes_it_silently(project):
    push(project, nightly(0))
    rule = add_rule(project, "ceiling", limit="1kB")
    rules_changed(project)
    settle(project)
    assert Incident.objects.get().historic
    Rule.objects.filter(pk=rule.pk).update(limit="80kB")
    push(project, nightly(1), host=200_000)
    Rule.objects.filter(pk=rule.pk).update(limit="1GB")
    rules_changed(project)
    settle(project)
    assert (Incident.objects.get(kind="ceiling").reason, len(titles())) == ("rule_changed", 1)


def test_replaying_a_rule_leaves_no_trace(project):
    for night, size in enumerate([800, 60_000, 800]):
        push(project, nightly(night), host=size)
    rule = Rule(project=project, kind="ceiling", limit="65kB")
    rule.full_clean()
    before = Incident.objects.count(), Rule.objects.count()
    assert [(f.kind, Build.objects.get(pk=f.bad).filename) for f in replay(rule)] == [
        ("ceiling", nightly(1))
    ]
    assert (Incident.objects.count(), Rule.objects.count()) == before


def test_deleting_a_build_takes_along_an_incident_that_nobody_heard_of(project):
    push(project, nightly(0), host=60_000)
    drop = push(project, nightly(1))
    assert Incident.objects.get().kind == "drop"
    delete_build(drop)
    settle(project)
    assert not Incident.objects.exists()


def demo_library(archs):
    return library(Unit("conv", {"k": 80}, archs))


def test_the_past_of_a_variant_that_appears_later_is_not_news(index, slack):
    index.publish(nightly(1), SMALL)
    project = tracked(index)
    sync(project)
    for night, data in enumerate([SMALL, LARGE, LARGE], start=-1):
        index.publish(nightly(night, "cu130"), data)
    sync(project)
    assert (Incident.objects.get().historic, slack.posts) == (True, [])


def test_a_series_back_from_a_long_gap_does_not_hide_its_jump_in_an_old_incident(project):
    for variant in ("cpu", "rocm6.2"):
        push(project, nightly(0, variant))
    push(project, nightly(5, "cpu"), host=24_000)
    accept(Incident.objects.get(), "ada", "Small.")
    push(project, nightly(21, "rocm6.2"), host=300_000)
    assert (len(titles()), Incident.objects.filter(state="open").count()) == (2, 1)


def test_tonights_alert_does_not_wait_for_a_long_backfill(index):
    for night in range(-5, 2):
        index.publish(nightly(night), SMALL)
    project = tracked(index, last=1)
    sync(project)
    index.publish(nightly(2), LARGE)
    polling.poll(tracked(index, last=100))
    next(work())
    assert (len(titles()), Build.objects.due().count()) == (1, 6)


@pytest.mark.parametrize("present", [True, False], ids=["corrupt", "missing"])
def test_a_fixed_name_that_failed_recovers_when_it_is_overwritten(index, present):
    name = "demo-1.0.dev0-cp38-cp38-linux_x86_64.whl"
    index.publish(release("0.1"), SMALL)
    project = tracked(index)
    sync(project)
    index.publish(name, b"<html>", present=present)
    for _ in range(3):
        sync(project)
    index.publish(name, demo_wheel(extra={"demo/_version.py": "cuda = '11.7'"}))
    assert sync(project)
    assert titles() == [
        f"{prefix}demo: a build cannot be measured" for prefix in ("", "Recovered: ")
    ]


def test_a_forecast_is_told_in_the_size_of_its_ceiling(project):
    project.rules.exclude(kind="forecast").delete()
    add_rule(project, "ceiling", limit="140kB", size="installed")
    for night in range(9):
        push(project, nightly(night), host=20_000 + 800 * night)
    assert Delivery.objects.get().message["size"] == "installed size"


def test_a_bug_in_explaining_does_not_stop_the_alert(project, monkeypatch):
    push(project, nightly(0))
    monkeypatch.setattr("ingest.judging.causes.compare", lambda *_, **__: 1 / 0)
    push(project, nightly(1), host=60_000)
    assert len(titles()) == 1


def test_a_refused_message_fails_the_sync_and_a_retry_sends_it(index, slack):
    index.publish(nightly(0), SMALL)
    project = tracked(index)
    sync(project)
    index.publish(nightly(1), LARGE)
    slack.replies = [(404, b"no_service")]
    assert (sync(project), sync(project, retry=True), len(slack.messages)) == (False, True, 1)


@pytest.mark.parametrize(("size", "first"), [("download", "noise.bin"), ("installed", "zeros.bin")])
def test_a_message_ranks_causes_by_the_size_that_its_rule_watches(project, size, first):
    project.rules.filter(kind="step").update(size=size)
    added = {"demo/zeros.bin": bytes(3_000_000), "demo/noise.bin": code("noise", 1_000_000)}
    push(project, nightly(0))
    push(project, nightly(1), extra=added)
    assert Delivery.objects.get().message["causes"][0].startswith(first)
