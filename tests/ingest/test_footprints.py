from datetime import timedelta

import pytest
from django.db.models import F
from rest_framework.test import APIClient

from ingest import pipeline
from ingest.intake.planning import plan_sources
from ingest.intake.tracking import edit_source
from ingest.models import Build, Delivery, Incident, Resolution
from tests.builders.names import day_of
from tests.support.history import add_rule, sync, tracked
from tests.support.packages import publish

pytestmark = pytest.mark.django_db
TODAY = day_of(1)


@pytest.fixture
def project(index, pips, slack, settings):
    """One release on its own index, which needs `base` from pip's."""
    settings.SLACK_WEBHOOK_SECRET = slack.webhook
    publish(index, "demo", "1.0", "base")
    publish(pips, "base", "1.0")
    project = tracked(index, footprints=True)
    project.rules.filter(kind="step").update(min_bytes=1000)
    assert sync(project)
    return project


def get(path, status=200):
    response = APIClient().get(path)
    assert response.status_code == status, response.content
    return response


def footprint(version):
    build = Build.objects.get(version=version)
    packages = get(f"/api/v1/builds/{build.pk}/footprint/").json()["packages"]
    assert sum(package["download_bytes"] for package in packages) == build.footprint_bytes
    return {package["name"]: package["version"] for package in packages}


def titles():
    return [delivery.message["title"] for delivery in Delivery.objects.order_by("id")]


def test_presets_of_wheels_track_footprints_and_other_sources_do_on_request():
    assert all(source.footprints for source in plan_sources(preset="cupy"))
    assert not plan_sources(preset="cupy", footprints=False)[0].footprints
    assert not plan_sources(packages=["demo"])[0].footprints


def test_each_build_is_resolved_as_of_its_day_against_its_own_index_first(index, pips):
    publish(index, "demo", "1.0", "base", "own")
    publish(index, "demo", "2.0", "base", "own", day="2021-01-01")
    publish(index, "own", "1.0")
    publish(pips, "own", "9.0")
    for version, day in (("1.0", "2019-01-01"), ("2.0", "2020-06-01"), ("3.0", "2022-01-01")):
        publish(pips, "base", version, day=day)
    assert sync(tracked(index, footprints=True))
    assert footprint("1.0") == {"demo": "1.0", "base": "1.0", "own": "1.0"}
    assert footprint("2.0") == {"demo": "2.0", "base": "2.0", "own": "1.0"}


def test_a_failure_leaves_the_build_measured_with_the_reason_until_it_is_retried(index, pips):
    publish(index, "demo", "1.0", "missing")
    project = tracked(index, footprints=True)
    sync(project)
    build = Build.objects.get()
    assert (build.state, build.footprint_bytes) == ("measured", None)
    assert "missing" in get(f"/api/v1/builds/{build.pk}/footprint/", 409).json()["error"]["message"]
    assert "missing" in get(f"/builds/{build.pk}/?tab=footprint").text
    publish(pips, "missing", "1.0")
    sync(project, retry=True)
    assert "missing" in footprint("1.0")


def test_a_source_that_starts_to_track_them_gets_them_for_its_past(index, pips):
    publish(index, "demo", "1.0")
    project = tracked(index)
    sync(project)
    assert not Resolution.objects.exists()
    edit_source(project.sources.get(), {"footprints": True})
    sync(project)
    assert footprint("1.0") == {"demo": "1.0"}


def test_growth_outside_the_wheel_is_told_charted_and_compared(project, index, pips):
    size = publish(pips, "heavy", "1.0", size=400_000)
    publish(index, "demo", "2.0", "base", "heavy", day=TODAY)
    sync(project)
    (message,) = (delivery.message for delivery in Delivery.objects.all())
    assert "footprint" in message["title"]
    assert "heavy 1.0" in message["causes"][0]
    old, new = Build.objects.history()
    chart = get("/api/v1/projects/demo/chart/?size=footprint&stack=package").json()
    assert {layer["name"]: layer["y"] for layer in chart["layers"]}["heavy"] == [0, size]
    pair = f"compare/?old={old.pk}&new={new.pk}&size=footprint"
    compared = get(f"/api/v1/{pair}").json()
    assert compared["download_delta"] == new.footprint_bytes - old.footprint_bytes
    for page in (
        f"/{pair}",
        f"/builds/{new.pk}/?tab=footprint",
        "/projects/demo/?size=footprint",
        f"/incidents/{Incident.objects.get().pk}/",
    ):
        assert "heavy" in get(page).text


def test_a_ceiling_can_be_on_the_footprint(project, index, pips):
    add_rule(project, "ceiling", size="footprint", limit="100kB")
    publish(pips, "heavy", "1.0", size=400_000)
    publish(index, "demo", "2.0", "heavy", day=TODAY)
    sync(project)
    assert Incident.objects.filter(kind="ceiling", size="footprint").exists()


def test_a_dependency_that_grows_after_the_release_is_named_once_and_can_recover(project, pips):
    publish(pips, "base", "1.1", size=400_000, day=TODAY)

    def tick():
        pipeline.poll(project)
        list(pipeline.work(project))

    tick()
    assert titles() == []
    Resolution.objects.update(tried_at=F("tried_at") - timedelta(days=1))
    tick()
    sync(project)
    (title,) = titles()
    assert "footprint of 1.0 grew" in title
    assert title.endswith("with base 1.1")
    assert footprint("1.0")["base"] == "1.0"
    assert "base 1.1" in get(f"/incidents/{Incident.objects.get().pk}/").text
    pips.files["base-1.1-py3-none-any.whl"].yanked = True
    sync(project)
    assert Incident.objects.get().reason == "recovered"
    assert len(titles()) == 2


def test_small_drifts_add_up_and_a_newer_release_supersedes_them(project, index, pips):
    for number, size in enumerate((3200, 4400), start=1):
        assert titles() == []
        publish(pips, "base", f"1.{number}", size=size, day=TODAY)
        sync(project)
    assert len(titles()) == 1
    publish(index, "demo", "2.0", "base", day=TODAY)
    sync(project)
    assert Incident.objects.get(kind="dependency").reason == "superseded"


def test_a_ceiling_that_a_dependency_passes_stays_open_until_it_is_met(project, pips):
    add_rule(project, "ceiling", size="footprint", limit="50kB")
    for version, size in (("1.1", 400_000), ("1.2", 140_000)):
        publish(pips, "base", version, size=size, day=TODAY)
        sync(project)
    standing = Incident.objects.filter(kind="dependency").values_list("rule__kind", "reason")
    assert dict(standing) == {"step": "recovered", "ceiling": ""}


def test_a_footprint_that_kills_its_workers_is_given_up(project, pips):
    pips.requests.clear()
    Resolution.objects.update(attempts=3, due_at=F("tried_at"))
    list(pipeline.work(project))
    assert "stopped without a word" in Resolution.objects.get(due_at=None).error
    assert pips.requests == []
