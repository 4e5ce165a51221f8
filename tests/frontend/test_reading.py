import csv
import io
import json

import msgspec
import pytest

from ingest.judging.incidents import accept
from ingest.models import Incident
from sizetrack import advise, compare
from tests.builders.archives import demo_wheel, measure
from tests.builders.gpu import library
from tests.builders.names import day_of, nightly, release
from tests.support.history import add_rule, push, small_project


@pytest.fixture
def get(reader):
    def get(path, **query):
        response = reader.get(f"/api/v1/{path}", query)
        assert response.status_code == 200, response.content
        return response.json() if "json" in response["Content-Type"] else response.text

    return get


def test_lists_are_filtered_ordered_and_paged(get, builds):
    page = get(
        "builds/",
        project="demo",
        series=builds[0].series_id,
        state="measured",
        ordering="-download_bytes,day",
        page_size=2,
    )
    assert (page.keys(), page["count"]) == ({"count", "next", "previous", "results"}, 3)
    assert [build["id"] for build in page["results"]] == [builds[2].pk, builds[0].pk]
    assert page["results"][0].keys() >= {
        "id",
        "filename",
        "version",
        "variant",
        "series",
        "state",
        "error",
        "download_bytes",
        "installed_bytes",
    }
    assert get("series/", project="other")["count"] == 0


def test_a_series_has_its_latest_build_change_headroom_and_incidents(get, builds):
    (series,) = get("series/", variant="cu110")["results"]
    assert (
        series["latest"]
        == get(f"series/{series['id']}/latest/")
        == get(f"builds/latest-{series['id']}/")
    )
    assert series["download_change"] == builds[2].download_bytes - builds[1].download_bytes
    assert (len(series["open_incidents"]), [room["name"] for room in series["headroom"]]) == (
        2,
        ["pypi", "link"],
    )


@pytest.mark.parametrize("by", ["arch", "section", "component", "binary"])
def test_history_by_any_dimension_sums_to_the_build(get, builds, by):
    points = get(f"series/{builds[0].series_id}/history/", by=by, since=day_of(1))["results"]
    assert [point["build"] for point in points] == [builds[1].pk, builds[2].pk]
    for point in points:
        assert sum(size["bytes"] for size in point["sizes"].values()) == point["installed_bytes"]
        assert (
            sum(size["download_bytes"] for size in point["sizes"].values())
            == point["download_bytes"]
        )


@pytest.mark.parametrize("start", "=+-@")
def test_a_name_that_looks_like_a_formula_stays_text_in_every_csv(get, reader, start):
    build = push(small_project(), release("1.0"), extra={f"{start}cmd.so": library()})
    for text in (
        get(f"series/{build.series_id}/history/", by="binary", format="csv"),
        get(f"builds/{build.pk}/files/", format="csv"),
        reader.get(f"/builds/{build.pk}/?csv=binaries").text,
    ):
        assert f"'{start}cmd.so" in [cell for row in csv.reader(io.StringIO(text)) for cell in row]


def test_the_api_gives_the_same_documents_as_the_commands(get):
    project, shapes = small_project(), [{}, {"cudnn": 9000}]
    old, new = (push(project, nightly(n), **shape).pk for n, shape in enumerate(shapes))
    reports = [measure(demo_wheel(**shape), nightly(n)) for n, shape in enumerate(shapes)]
    answers = (
        get(f"builds/{new}/report/"),
        get("compare/", old=old, new=new),
        get(f"builds/{new}/advice/", drop_arch="sm_70"),
    )
    assert list(answers) == json.loads(
        msgspec.json.encode([reports[1], compare(*reports), advise(reports[1], ["sm_70"])])
    )
    assert "| cuDNN (+" in get("compare/", old=old, new=new, format="markdown")


def test_kernels_are_searched_by_their_readable_name(get, builds):
    (kernel,) = get(f"builds/{builds[3].pk}/kernels/", search="cudnn::CONV")["results"]
    assert (kernel["name"], kernel["component"]) == ("void cudnn::conv<0>()", "cuDNN")
    assert [
        unit["name"] for unit in get(f"builds/{builds[3].pk}/units/", ordering="name")["results"]
    ] == ["conv", "ops"]


def test_every_box_of_the_treemap_is_the_sum_of_its_parts(get, builds):
    nodes = get(f"builds/{builds[3].pk}/treemap/")
    parents = {node["parent"] for node in nodes} - {-1}
    sums = {i: sum(node["bytes"] for node in nodes if node["parent"] == i) for i in parents}
    assert sums == {index: nodes[index]["bytes"] for index in parents}
    assert sum(node["bytes"] for node in nodes if node["parent"] == -1) == builds[3].installed_bytes
    assert {"libdemo.so", "cuDNN", "sm_70", "conv"} <= {node["name"] for node in nodes}


def test_the_chart_marks_jumps_in_the_size_shown_and_stacks_to_the_total(get, builds):
    chart = get("projects/demo/chart/", size="installed")
    assert [line["label"] for line in chart["lines"]] == ["cu110", "cu111"]
    assert [(jump["new"], jump["cause"]) for jump in chart["jumps"]] == [
        (builds[2].pk, "The new sm_80 added 40.5 kB.")
    ]
    stacked = get("projects/demo/chart/", stack="arch")
    layers = {layer["name"]: layer["y"] for layer in stacked["layers"]}
    for night, build in enumerate(builds[:3]):
        archs = get(f"builds/{build.pk}/report/")["binaries"][0]["archs"]
        for arch in ("sm_70", "sm_80"):
            assert layers[arch][night] == archs.get(arch, {"download_bytes": 0})["download_bytes"]
        assert sum(sizes[night] for sizes in layers.values()) == build.download_bytes
    followed = get(
        "projects/demo/chart/", size="installed", binary="demo/libdemo.so", variant="cu110"
    )
    assert followed["lines"][0]["y"] == [build.binary_bytes for build in builds[:3]]


def test_releases_get_a_version_axis_and_steady_nightlies_a_forecast(get):
    project = small_project()
    for version in ("1.10", "1.9"):
        push(project, release(version))
    for night in range(10):
        push(project, nightly(night), extra={"data": bytes(1000 + 400 * night)})
    assert get("projects/demo/chart/", channel="release")["versions"] == ["1.9", "1.10"]
    (line,) = get("projects/demo/chart/", size="installed")["lines"]
    assert line["forecast"][1] == [str(day_of(54)), line["y"][0] + 400 * 54]


def test_variants_stand_side_by_side_with_each_step_explained(get, builds):
    found = get("projects/demo/variants/")
    assert [column["variant"] for column in found["columns"]] == ["cu110", "cu111"]
    assert "cuDNN" in found["steps"][0]["summary"]


def test_an_incident_names_its_builds_commits_and_causes(get, builds):
    (incident,) = get("incidents/", kind="step", state="open")["results"]
    assert (incident["last_good"]["commit"], incident["first_bad"]["commit"]) == (
        "b" * 40,
        "c" * 40,
    )
    assert (incident["variants"], incident["causes"][0]["subject"]) == (["cu110"], "sm_80")


def test_a_release_is_ready_when_nothing_is_missing_over_a_ceiling_or_unaccepted(get):
    def reasons():
        answer = get("projects/demo/readiness/", version="2.0")
        return answer["passed"], " ".join(answer["reasons"])

    project = small_project()
    for variant in ("cu110", "cu111"):
        push(project, release("1.0", variant))
    assert reasons()[1].startswith("There is no build of version 2.0.")
    push(project, release("2.0"), host=60_000)
    assert reasons()[1].startswith("Missing: cu111.")
    push(project, release("2.0", "cu111"))
    assert "has incident" in reasons()[1]
    accept(Incident.objects.get(), "ada", "Fine.")
    assert reasons() == (True, "")
    assert get("projects/demo/readiness/", version="1.0", variant="cu110,cpu")["missing"] == ["cpu"]
    add_rule(project, "ceiling", limit="60kB")
    assert "over the ceiling of 60.0 kB" in reasons()[1]


def test_a_release_that_lacks_one_python_is_not_ready_unless_only_variants_are_asked_for(get):
    project = small_project()
    for version, python in (("1.0", "cp38"), ("1.0", "cp39"), ("2.0", "cp39")):
        push(project, release(version, python=python))
    answer = get("projects/demo/readiness/", version="2.0+cu110")
    assert (answer["passed"], answer["missing_series"]) == (False, ["demo cu110 cp38 linux-x86_64"])
    assert get("projects/demo/readiness/", version="2.0", variant="cu110")["passed"]


def test_the_badge_shows_the_latest_size(get, builds):
    badge = get(f"series/{builds[0].series_id}/badge/", size="installed")
    assert 'aria-label="demo cu110 installed: 142 kB"' in badge


def test_health_and_metrics(reader, builds, settings):
    assert reader.get("/healthz").json() == {"status": "ok", "database": "ok", "broker": "not used"}
    text = reader.get("/metrics").text
    assert 'sizetrack_builds{state="measured"} 4.0' in text
    assert f'size="download",variant="cu111"}} {builds[3].download_bytes}.0' in text
