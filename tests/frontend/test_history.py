"""Every page tells the whole history, whatever is known of each file."""

import csv
import json
import re
from html import unescape

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ingest.judging.retiring import retire
from ingest.models import Build, Hit, OutlinedFile, Series
from ingest.storage.placing import name_of, place, series_of
from sizetrack.model.report import BuildFacts
from tests.builders.archives import demo_wheel, wheel
from tests.builders.gpu import code
from tests.builders.names import day_of, nightly, release
from tests.support.history import add_rule, push, sync, tracked
from tests.support.story import Story

pytestmark = pytest.mark.django_db

CHART = "/api/v1/projects/demo/chart/"
VARIANTS = ("cpu", "cu118", "cu126")
NIGHTS, JUMP = range(-23, 1), -18


def version_of(night):
    return f"2.0.dev{day_of(night):%Y%m%d}"


def rows_of(response):
    return list(csv.DictReader(response.text.splitlines()))


def words_of(response):
    return " ".join(unescape(re.sub("<[^>]*>", " ", response.text)).split())


@pytest.fixture
def nights(tmp_path):
    """The last ten nights are measured, and both sides of cu126's jump. cpu is the largest."""
    for variant in VARIANTS:
        archs = ("sm_70",) * (variant != "cpu")
        extra = {"demo/data": code("data", 400_000 if variant == "cpu" else 100)}
        before = demo_wheel(archs=archs, extra=extra)
        after = demo_wheel(archs=(*archs, "sm_80")) if variant == "cu126" else before
        for night in NIGHTS:
            (tmp_path / nightly(night, variant)).write_bytes(before if night < JUMP else after)
    project = tracked(None, links=str(tmp_path))
    sync(project)
    return project


def test_on_the_night_of_a_jump_every_variant_has_its_bar(nights, reader):
    found = reader.get("/api/v1/projects/demo/variants/", {"version": version_of(JUMP)}).json()
    assert [(c["variant"], c["state"]) for c in found["columns"]] == [
        ("cpu", "outlined"),
        ("cu118", "outlined"),
        ("cu126", "measured"),
    ]
    assert found["missing"] == []
    assert found["versions"] == [version_of(night) for night in reversed(NIGHTS)]


def test_a_stack_opens_on_gpu_code_with_every_night_and_can_be_filled(nights, staff):
    chart = staff.get(CHART, {"stack": "arch", "outlines": "true"}).json()
    (line,), layers = chart["lines"], {layer["name"]: layer["y"] for layer in chart["layers"]}
    assert (line["variant"], len(line["x"]), layers["sm_70"].count(None)) == ("cu126", 24, 12)
    assert [sum(filter(None, parts)) for parts in zip(*layers.values(), strict=True)] == line["y"]
    page = staff.get("/projects/demo/", {"stack": "arch", "since": day_of(-12)})
    assert re.findall(r'name="series" value="(\d+)" checked', page.text) == [str(line["series"])]
    assert "3 files here are not measured yet. Measuring them downloads" in words_of(page)
    fields = re.findall(r'name="(\w+)" value="([^"]*)" data-type="json"', page.text)
    asked = {name: json.loads(unescape(value)) for name, value in fields}
    answer = staff.post("/api/v1/outlines/measure/", asked).json()
    assert answer == {"files": 3, "bytes": 3 * line["y"][-1]}
    sync(nights)
    (line,) = staff.get(CHART, {"stack": "arch", "outlines": "true"}).json()["lines"]
    assert line["states"].count("outlined") == 9


@pytest.mark.parametrize("view", [{"binary": "demo/libdemo.so"}, {"size": "footprint"}])
def test_a_view_that_needs_a_measuring_keeps_its_gaps(nights, reader, view):
    query = view | {"until": day_of(JUMP - 2)}
    lines = reader.get(CHART, query | {"outlines": "true"}).json()["lines"]
    assert [line["y"] for line in lines] == [[None] * 4] * 3
    nights.sources.update(footprints=True)
    assert "12 files here are not measured yet" in words_of(reader.get("/projects/demo/", query))


def test_a_large_range_needs_a_yes(nights, writer):
    OutlinedFile.objects.update(download_bytes=10**9)
    asked = {"series": [*Series.objects.values_list("pk", flat=True)]}
    refused = writer.post("/api/v1/outlines/measure/", asked).json()["error"]
    assert (refused["field"], "40.0 GB" in refused["message"]) == ("yes", True)
    assert writer.post("/api/v1/outlines/measure/", asked | {"yes": True}).json()["files"] == 40


def test_a_build_whose_forerunners_are_outlines_leads_to_them(nights, staff):
    first = Build.objects.history().filter(series__variant="cu118").first()
    assert f"← {version_of(-10)} (not measured yet)" in staff.get(f"/builds/{first.pk}/").text
    page = staff.get(f"/compare/?new={first.pk}", follow=True)
    assert "is not measured yet. The causes appear here" in words_of(page)
    assert "Measure it" in page.text


def test_a_file_that_was_left_out_is_not_called_unbuilt(tmp_path, reader):
    for night, variant in ((-2, "cpu"), (-2, "cu118"), (-1, "cpu"), (0, "cpu"), (0, "cu118")):
        (tmp_path / nightly(night, variant)).write_bytes(demo_wheel(host=900 + night))
    sync(tracked(None, links=str(tmp_path), last=2))
    url = "/api/v1/projects/demo/variants/"
    missing = (reader.get(url, {"version": version_of(n)}).json()["missing"] for n in (-2, -1))
    assert [(m["label"], m["state"]) for (m,) in missing] == [
        ("cpu", "not tracked"),
        ("cu118", "not built"),
    ]


def test_a_project_opens_on_all_its_pythons_and_marks_what_is_large_for_its_wheel(tmp_path, reader):
    for minor, python in enumerate(["cp36", "cp36", "cp38", "cp38", "cp38", "cp314"]):
        data = wheel({"demo/data": code("data", 300_000 if minor else 100_000)})
        (tmp_path / release(f"1.{minor}", "cpu", python)).write_bytes(data)
    project = tracked(None, links=str(tmp_path))
    project.rules.filter(kind__in=["step", "creep"]).delete()
    sync(project)
    chart = reader.get(CHART, {"outlines": "true"}).json()
    assert chart["versions"] == [f"1.{minor}" for minor in range(6)]
    assert ([jump["x"] for jump in chart["jumps"]], project.incidents.count()) == (["1.1"], 0)
    assert "No rule has found this jump" in reader.get("/projects/demo/").text
    retire(Series.objects.get(python="cp314"))
    assert re.findall("cp3[0-9]+", words_of(reader.get("/"))) == ["cp38", "cp314", "cp36"]
    zoomed = reader.get(CHART, {"first": "1.1", "last": "1.3"}).json()
    assert (zoomed["versions"], zoomed["jumps"]) == (["1.1", "1.2", "1.3"], chart["jumps"])


def test_a_package_and_a_size_carry_over_to_variants_and_the_badge(reader):
    story = Story()
    story.release("1.0")
    other = story.publish(release("3.0").replace("demo", "other"))
    page = reader.get("/projects/demo/", {"package": "other", "size": "installed"}).text
    link = unescape(re.search(r'href="([^"]*/variants/[^"]*)"', page)[1])
    assert 'value="installed" checked' in reader.get(link).text
    assert "Variants of demo 3.0" in reader.get(link).text
    assert re.search(r"\[!\[other installed size\]\(.*\)\]\(.*package=other.*size=installed", page)
    badge = reader.get(f"/api/v1/series/{other.series_id}/badge/", {"size": "installed"})
    assert "other cu110 installed" in badge.text


def test_host_means_one_thing_and_a_builds_tables_add_up(reader):
    story = Story()
    build = story.release("1.0", "cpu", archs=(), files={"data": 50_000})
    by = {
        name: {
            next(iter(row.values()))
            for row in rows_of(reader.get("/projects/demo/variants/", {"csv": name}))
        }
        for name in ("arch", "component")
    }
    assert ("[host]" in by["arch"], "[host]" in by["component"]) == (True, False)
    for table in ("components", "sections", "binaries"):
        rows = rows_of(reader.get(f"/builds/{build.pk}/", {"csv": table}))
        assert sum(int(row["Installed"]) for row in rows) == build.installed_bytes
        assert sum(int(row["Download"]) for row in rows) == build.download_bytes


def test_a_page_with_nothing_more_says_where_to_go(tmp_path, reader):
    (tmp_path / release("1.0")).write_bytes(demo_wheel())
    (tmp_path / release("1.1")).write_bytes(b"<html>")
    sync(tracked(None, links=str(tmp_path)))
    good, failed = Build.objects.order_by("position")
    page = reader.get(f"/builds/{failed.pk}/").text
    assert all(
        f'href="{to}' in page for to in ("/projects/demo/?", "/activity/", f"/builds/{good.pk}/")
    )
    assert "sizetrack source demo" in reader.get(f"/builds/{good.pk}/?tab=footprint").text
    assert "newest failed" in reader.get(f"/api/v1/series/{good.series_id}/badge/").text


CASES = ["measured", "outlined", "outline queued", "outline failed", "unread", "queued", "failed"]
WORDS = {"measured": "", "failed": "failed", "outline failed": "failed"}


def put(story, filename, case):
    if case == "measured":
        story.publish(filename, settled=False)
        return
    name, source, build = name_of(filename, BuildFacts()), story.project.sources.get(), None
    shared = {
        "source": source,
        "series": series_of(story.project.pk, **name.series_key),
        "path": filename,
    }
    if case not in ("outlined", "unread"):
        build = Build(**shared, filename=filename, state=case.split()[-1])
        place(build, name)
        build.save()
    if case not in ("queued", "failed"):
        sizes = {} if case == "unread" else {"download_bytes": 70_000, "installed_bytes": 140_000}
        outline = OutlinedFile(**shared, **sizes, build=build, seen_at=timezone.now())
        place(outline, name)
        outline.save()


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.dictionaries(
        st.tuples(st.integers(-3, 0), st.sampled_from(VARIANTS)), st.sampled_from(CASES), min_size=1
    )
)
@pytest.mark.slow
def test_no_page_denies_or_drops_a_file_that_was_listed(staff, cases):
    with transaction.atomic():
        story = Story()
        push(story.project, release("1.0"))  # so that the project has a source
        for (night, variant), case in cases.items():
            put(story, nightly(night, variant), case)
        check_pages(
            staff, {key: WORDS.get(case, "not measured yet") for key, case in cases.items()}
        )
        transaction.set_rollback(True)


def check_pages(client, notes):
    listed = sorted((variant, str(day_of(night))) for night, variant in notes)
    for view in ({}, {"binary": "demo/libdemo.so"}, {"size": "footprint"}):
        query = view | {"outlines": "true"}
        lines = client.get(CHART, query).json()["lines"]
        assert sorted((line["variant"], x) for line in lines for x in line["x"]) == listed
        rows = rows_of(client.get(CHART, query | {"format": "csv"}))
        assert sorted((row["series"].split()[1], row["day"]) for row in rows) == listed
    table = words_of(client.get("/projects/demo/?as=table"))
    for (night, variant), note in notes.items():
        assert f"{version_of(night)}{note and f' ({note})'} {day_of(night)} {variant}" in table
        page = client.get("/projects/demo/variants/", {"version": version_of(night)}).text
        bars = re.search(r'<ul class="bars">(.*?)</ul>', page, re.S)[1].split("</li>")
        (own,) = (bar for bar in bars if f">{variant}<" in bar)
        assert re.findall("not built|not measured yet|failed", own) == [note] * bool(note)
    overview = {row["series"]: row for row in rows_of(client.get("/?csv=series"))}
    for series in Series.objects.filter(channel="nightly"):
        own = sorted(night for night, variant in notes if variant == series.variant)
        query = {"stack": "arch", "series": series.pk, "outlines": "true"}
        assert len(client.get(CHART, query).json()["lines"][0]["x"]) == len(own)
        assert overview[series.label]["version"] == version_of(own[-1])
        assert "no build" not in client.get(f"/api/v1/series/{series.pk}/badge/").text


def test_a_new_python_follows_its_own_tag_and_retires_the_old_ones(tmp_path, reader):
    """Like pillow's: two tags side by side, of which a new Python has only the smaller one."""

    def publish(version, python, tag, size):
        name = f"demo-{version}-{python}-{python}-{tag}_x86_64.whl"
        (tmp_path / name).write_bytes(wheel({"demo/data": code("data", size)}))

    publish("0.9", "cp27", "manylinux2014", 90_000)
    for version in ("1.0", "1.1", "1.2"):
        publish(version, "cp310", "manylinux2014", 90_000)
        if version != "1.0":
            publish(version, "cp310", "manylinux_2_28", 40_000)
    for python in ("cp315", "pp311"):
        publish("1.3", python, "manylinux_2_28", 40_000)
    project = tracked(None, links=str(tmp_path))
    sync(project)
    assert not Hit.objects.filter(series__python="cp315").exists()
    assert [s.python for s in project.series.exclude(retired_at=None)] == ["cp27"]
    page = reader.get("/projects/demo/variants/")
    assert ("chose=cp315" in page.text, "not tracked" in page.text) == (True, False)
    page = reader.get("/projects/demo/variants/", {"python": "all"})
    assert ("not built" in page.text, "not tracked" in page.text) == (True, False)
    stack = {"stack": "binary", "last": "0.9", "outlines": "true"}
    assert reader.get(CHART, stack).json()["versions"] == ["0.9"]


def test_a_ceiling_on_one_binary_is_named_as_that(reader, builds):
    add_rule(builds[0].series.project, "ceiling", limit="10kB", binary="libdemo.so")
    assert re.search(r"For libdemo.so: \S+ kB over", words_of(reader.get("/")))
    assert "For libdemo.so, it is" in reader.get("/api/v1/projects/demo/digest/").text


def test_a_new_pypy_follows_the_last_pypy(tmp_path):
    files = [("1.0", "pp39", 40_000), ("1.0", "cp311", 90_000), ("1.1", "pp311", 40_000)]
    for version, python, size in files:
        data = wheel({"demo/data": code("data", size)})
        (tmp_path / release(version, "cpu", python)).write_bytes(data)
    sync(tracked(None, links=str(tmp_path)))
    assert not Hit.objects.exists()
