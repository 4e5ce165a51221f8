import csv
import io

import pytest
from rest_framework.test import APIClient

from frontend.queries.history import FileHistory
from ingest import pipeline
from ingest.intake.outlines import queue_allowed
from ingest.models import Build, Incident, OutlinedFile, Token
from tests.builders.archives import demo_wheel
from tests.builders.gpu import code
from tests.builders.names import day_of, release
from tests.support.history import sync, tracked

pytestmark = pytest.mark.django_db
CHART = "/api/v1/projects/demo/chart/"


def wheel_of(minor):
    """Each is 300 bytes larger to download, which is no step. In 1.5 an arch arrives."""
    archs = ("sm_70", "sm_75") if minor >= 5 else ("sm_70",)
    return demo_wheel(archs=archs, extra={"demo/data": code("data", 600 * minor)})


@pytest.fixture
def releases(index, settings, slack):
    settings.SLACK_WEBHOOK_SECRET = slack.webhook
    for minor in range(25):
        index.publish(release(f"1.{minor}"), wheel_of(minor), hashed=True)
    return index


def get(path):
    response = APIClient().get(path)
    assert response.status_code == 200, response.content
    return response


def measured():
    return [int(build.version[2:]) for build in Build.objects.history()]


def incidents():
    return [
        (i.kind, i.lead.good.version, i.lead.bad.version)
        for i in Incident.objects.exclude(kind="creep").order_by("kind")
    ]


def test_the_whole_past_is_charted_before_anything_is_downloaded(releases):
    pipeline.poll(tracked(releases))
    (line,) = get(f"{CHART}?outlines=true").json()["lines"]
    assert line["y"] == [len(wheel_of(minor)) for minor in range(25)]
    assert all(line["outlines"])
    assert releases.downloads == []
    assert "1.0 (not measured yet)" in get("/projects/demo/?as=table").text
    assert "Hollow points are not measured yet" in get("/projects/demo/").text


def test_the_newest_and_both_sides_of_each_jump_are_measured_and_a_gap_is_no_jump(releases, slack):
    project = tracked(releases)
    sync(project)
    sync(project)
    assert measured() == [4, 5, *range(15, 25)]
    assert len(releases.downloads) == 12
    assert incidents() == [("arch_gained", "1.4", "1.5"), ("step", "1.4", "1.5")]
    assert slack.messages == []


def test_a_program_written_for_the_first_release_gets_no_outline(releases):
    sync(tracked(releases))
    assert {build["state"] for build in get("/api/v1/builds/").json()["results"]} == {"measured"}
    assert len(get(CHART).json()["lines"][0]["builds"]) == 12
    assert len(get(f"{CHART}?format=csv").text.splitlines()) == 13
    rows = list(csv.DictReader(io.StringIO(get(f"{CHART}?format=csv&outlines=true").text)))
    assert [row["version"] for row in rows] == [f"1.{minor}" for minor in range(25)]
    assert all(bool(row["build"]) != bool(row["outline"]) for row in rows)
    assert len(get(f"{CHART}?outlines=true&stack=arch").json()["lines"][0]["y"]) == 25


def test_any_outline_is_measured_on_request(releases):
    project = tracked(releases)
    sync(project)
    (outline,) = get("/api/v1/outlines/?project=demo&version=1.10&queued=false").json()["results"]
    assert "1 file here is not measured yet" in get(f"/outlines/{outline['id']}/").text
    route = f"/api/v1/outlines/{outline['id']}/measure/"
    assert APIClient().post(route).status_code == 401
    writer = APIClient(headers={"Authorization": f"Bearer {Token.issue('ci')[1]}"})
    assert writer.post(route).json()["id"] == writer.post(route).json()["id"]
    sync(project)
    assert measured() == [4, 5, 10, *range(15, 25)]
    assert len(incidents()) == 2
    assert APIClient().get(f"/outlines/{outline['id']}/").status_code == 302


def test_a_patch_to_an_outlined_release_is_judged_against_that(releases, slack):
    project = tracked(releases)
    sync(project)
    releases.publish(release("1.10.1"), wheel_of(20))
    sync(project)
    assert ("step", "1.10", "1.10.1") in incidents()
    assert len(slack.messages) == 1


@pytest.mark.parametrize("bound", [{"last": 3}, {"since": day_of(5)}])
def test_an_explicit_bound_takes_no_outline(releases, bound):
    sync(tracked(releases, **bound))
    assert releases.parts == []
    assert not OutlinedFile.objects.exists()


def test_wider_bounds_measure_outlines_and_leave_no_gap(releases):
    sync(tracked(releases))
    sync(tracked(releases, last=25))
    assert measured() == list(range(25))
    assert not OutlinedFile.objects.filter(build=None).exists()


def test_without_ranges_nothing_is_downloaded_for_outlines_and_the_source_says_so(releases):
    releases.refuses_ranges = 501
    project = tracked(releases)
    assert sync(project)
    assert measured() == list(range(15, 25))
    assert len(releases.downloads) == 10
    assert "range requests" in project.sources.get().warning


def test_an_outline_that_cannot_be_read_hides_no_jump(releases):
    releases.files[release("1.5")].data = b"not a zip"
    sync(tracked(releases))
    assert "cannot be read" in OutlinedFile.objects.get(version="1.5").error
    assert ("step", "1.4", "1.6") in incidents()


def test_an_unlabelled_wheels_outline_has_the_variant_that_its_files_say(index):
    for minor in range(14):
        extra = {"demo/version.py": f"cuda = '{'10.2' if minor < 2 else '11.7'}'"}
        index.publish(f"demo-1.{minor}-cp38-cp38-linux_x86_64.whl", demo_wheel(extra=extra))
    sync(tracked(index))
    lines = get(f"{CHART}?outlines=true").json()["lines"]
    assert {line["variant"]: len(line["y"]) for line in lines} == {"cu102": 2, "cu117": 12}


@pytest.mark.parametrize("trouble", ["no jump in the past", "unlabelled", "its predecessor fails"])
def test_no_outline_keeps_a_patchs_jump_from_being_told(index, settings, slack, trouble):
    settings.SLACK_WEBHOOK_SECRET = slack.webhook

    def publish(version, **shape):
        name = release(version).replace("+cu110", "" if trouble == "unlabelled" else "+cu110")
        return index.publish(name, demo_wheel(extra={"demo/version.py": "cuda = '11.0'"}, **shape))

    files = [publish(f"1.{minor}") for minor in range(14)]
    project = tracked(index)
    sync(project)
    if trouble == "its predecessor fails":
        files[2].data = b"not a zip"
    publish("1.2.1", host=90_000)
    for _ in range(3):
        sync(project)
    before = "1.1" if trouble == "its predecessor fails" else "1.2"
    assert Incident.objects.get(kind="step").lead.good.version == before
    assert any("grew" in text for text in slack.texts)


def test_one_file_without_ranges_costs_only_its_own_outline(releases):
    releases.pages[f"/files/{release('1.24')}"] = wheel_of(24)
    sync(tracked(releases))
    assert ("step", "1.4", "1.5") in incidents()


def test_files_of_unknown_size_count_against_the_bound_on_downloads(releases, monkeypatch):
    project = tracked(releases)
    sync(project)
    project.sources.update(allowance=1000)
    bare = OutlinedFile.objects.filter(build=None)
    bare.update(download_bytes=None, published_bytes=None)
    assert queue_allowed(bare)[0] == []
    monkeypatch.setattr("ingest.intake.allowance._MANY_UNSIZED", 3)
    assert FileHistory.of(project.series.all()).unmeasured().is_large
