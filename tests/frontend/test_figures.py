"""The figures on the pages agree with each other, and none is left out in silence."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from frontend.colours import colours_of
from ingest.models import Build
from sizetrack.sizes import format_exact, parse_size
from tests.builders.elf import elf
from tests.builders.gpu import Unit, code, library
from tests.builders.names import day_of, nightly, release
from tests.support.history import add_rule, push, small_project

pytestmark = pytest.mark.django_db
CHART = "/api/v1/projects/demo/chart/"


def rows_of(response):
    assert response["Content-Type"].startswith("text/csv")
    return list(csv.DictReader(response.text.splitlines()))


@pytest.mark.parametrize("name", ["demo/libx.so", "-1", "0", 'a"b', "é$[0].x", "%s"])
def test_a_library_of_any_name_is_followed_from_nothing_to_nothing(reader, name):
    project, content = small_project(), library(host={"f": 9000})
    for night, extra in enumerate([{}, {name: content}, {}]):
        push(project, nightly(night), extra=extra)
    chart = reader.get(CHART, {"binary": name, "size": "installed"}).json()
    assert [line["y"] for line in chart["lines"]] == [[0, len(content), 0]]
    assert [jump["delta"] for jump in chart["jumps"]] == [len(content), -len(content)]
    table = rows_of(
        reader.get("/projects/demo/", {"binary": name, "size": "installed", "csv": "jumps"})
    )
    assert [int(list(row.values())[2]) for row in table] == [-len(content), len(content)]
    assert reader.get(CHART, {"binary": "-2"}).json()["lines"] == []


def test_a_jump_on_the_first_day_keeps_its_marker(reader, builds):
    (jump,) = reader.get(CHART, {"since": day_of(2)}).json()["jumps"]
    assert (jump["old"], jump["new"]) == (builds[1].pk, builds[2].pk)


def test_the_charts_csv_has_every_build_even_when_the_chart_is_sampled(reader, builds, monkeypatch):
    monkeypatch.setattr("frontend.queries.sampling.MOST_POINTS", 1)
    rows = rows_of(reader.get(CHART, {"format": "csv"}))
    assert {int(r["build"]): int(r["download_bytes"]) for r in rows} == {
        build.pk: build.download_bytes for build in builds
    }


def test_no_variant_is_dropped(reader):
    project = small_project()
    for number in range(14):
        push(project, release("1.0", f"cu{110 + number}"))
    found = reader.get("/api/v1/projects/demo/variants/").json()
    assert (len(found["columns"]), len(found["steps"])) == (14, 13)


def test_a_badge_says_over_only_of_the_size_that_is(reader, builds):
    add_rule(builds[0].series.project, "ceiling", limit="1kB", size="installed")
    badge = f"/api/v1/series/{builds[0].series_id}/badge/"
    assert ["over" in reader.get(badge, {"size": s}).text for s in ("download", "installed")] == [
        False,
        True,
    ]


def test_comparing_with_a_queued_build_waits_for_it(reader, builds):
    Build.objects.filter(pk=builds[1].pk).update(state="queued")
    response = reader.get(f"/compare/?old={builds[0].pk}&new={builds[1].pk}")
    assert (response.status_code, "is not measured yet" in response.text) == (200, True)


def test_a_selected_binary_counts_its_copies(reader):
    project, content = small_project(), library(Unit("a", {"k": 9000}))
    old = push(project, nightly(0), extra={"libx.so.1": content})
    new = push(
        project, nightly(1), extra=dict.fromkeys(["libx.so.1", "libx.so", "y/z.so"], content)
    )
    found = reader.get(
        "/api/v1/compare/", {"old": old.pk, "new": new.pk, "binary": "libx.so.1"}
    ).json()
    assert found["installed_delta"] == 2 * len(content)
    assert {cause["kind"] for cause in found["causes"]} == {"duplicate_files"}
    assert "Copies are counted" in found["notes"][0]


def test_the_csv_of_evidence_has_all_its_rows(reader):
    project = small_project()
    old = push(project, nightly(0))
    new = push(project, nightly(1), extra={f"demo/data/{n}.bin": code(n, 900) for n in range(40)})
    query = {"old": old.pk, "new": new.pk, "csv": "cause-1-files"}
    assert len(rows_of(reader.get("/compare/", query))) == 40


def test_incidents_come_sorted_and_as_csv_with_their_series(reader, builds):
    push(builds[0].series.project, nightly(3), gpu=400_000)
    rows = rows_of(reader.get("/api/v1/incidents/", {"format": "csv", "ordering": "-change"}))
    changes = [int(row["change_bytes"]) for row in rows]
    assert changes == sorted(changes, reverse=True) != sorted(changes)
    assert rows[0]["series"] == "demo cu110 cp38 linux-x86_64"


@given(
    st.lists(st.text(max_size=8) | st.sampled_from(["sm_90", "sm_90a", "compute_90"]), max_size=60)
)
def test_names_that_are_shown_together_never_share_a_colour(names):
    assert len(set(colours_of(names).values())) == len(set(names))


@given(st.integers(0, 2**50) | st.integers(0, 5000).map(lambda n: n * 10**5))
def test_a_size_reopens_as_it_would_be_typed(count):
    assert parse_size(format_exact(count)) == count


def test_a_followed_library_has_only_its_own_ceilings_and_links(builds, reader):
    project = builds[0].series.project
    for binary, limit in (("libdemo.so", "30MB"), ("libother.so", "40MB")):
        add_rule(project, "ceiling", binary=binary, limit=limit)
    add_rule(project, "step", binary="libother.so", min_bytes=1000)
    for night, size in ((3, 10_000), (4, 90_000)):
        extra = {"demo/libother.so": elf({".text": code("other", size)})}
        push(project, nightly(night), extra=extra)
    query = {"binary": "demo/libdemo.so", "size": "installed", "variant": "cu110"}
    limits = reader.get("/api/v1/projects/demo/chart/", query).json()["limits"]
    assert {30 * 10**6, 40 * 10**6} & {each["bytes"] for each in limits} == {30 * 10**6}
    incident = project.incidents.get(binary="libother.so")
    assert reader.get(f"/incidents/{incident.pk}/").text.count("binary=libother.so") == 2
    assert "binary=libother.so" in reader.get("/incidents/").text
