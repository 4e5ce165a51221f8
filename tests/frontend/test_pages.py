import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from frontend.colours import colour_of
from ingest.alerts import links
from ingest.alerts.delivery import deliver_due
from ingest.intake import polling
from ingest.models import Build, Incident, Project
from tests.builders.gpu import Unit, library
from tests.builders.names import nightly, release
from tests.support.history import push, small_project, sync, tracked

TABS = ("", "advice", "families", "kernels", "units", "symbols", "files")


def all_pages(old, new):
    return [
        *(
            "/",
            "/incidents/",
            "/activity/",
            "/settings/",
            f"/incidents/{Incident.objects.earliest('id').pk}/",
        ),
        *(f"/projects/demo/{page}" for page in ("", "?stack=arch", "variants/", "settings/")),
        f"/compare/?old={old.pk}&new={new.pk}",
        *(f"/builds/{new.pk}/?tab={tab}" for tab in TABS),
    ]


def test_names_stay_text_on_every_page_and_every_table_downloads(staff):
    name = "<script>alert(1)</script>"
    project = small_project()
    old = push(project, nightly(0))
    new = push(
        project,
        nightly(1),
        extra={f"{name}.so": library(Unit(name, {name: 9000}), host={name: 800}, needed=[name])},
    )
    tables = 0
    for path in all_pages(old, new):
        response = staff.get(path)
        assert (path, response.status_code, "<script>" in response.text) == (path, 200, False)
        assert "unsafe-eval" not in response["Content-Security-Policy"]
        for query in re.findall(r'href="(\?[^"]*csv=[^"]*)"', response.text):
            tables += staff.get(path.partition("?")[0] + query.replace("&amp;", "&"))[
                "Content-Type"
            ].startswith("text/csv")
    assert tables > 25


@pytest.mark.slow
def test_the_number_of_queries_does_not_grow_with_history(staff, builds):
    def count():
        paths = [
            *all_pages(*builds[1:3]),
            *(f"/api/v1/{p}/" for p in ("projects/demo/chart", "series", "builds", "incidents")),
        ]
        counts = []
        for path in paths:
            staff.get(path)
            with CaptureQueriesContext(connection) as queries:
                staff.get(path)
            counts.append((path, len(queries)))
        return counts

    def grow(nights):
        for night in nights:
            for variant in ("cu110", "cu111"):
                push(Project.objects.get(), nightly(night, variant), host=night * 9000)

    grow([3])
    before = count()
    grow(range(4, 12))
    assert count() == before


def test_with_no_data_the_overview_leads_to_adding_some(reader):
    assert all(text in reader.get("/").text for text in ("Add a project", "Upload a wheel"))
    assert "Nothing to compare" in reader.get("/compare/").text


def test_the_overview_puts_what_needs_attention_first(reader, builds):
    push(small_project("aardvark"), release("1.0"))
    text = reader.get("/").text
    assert (
        text.index("Needs attention")
        < text.index("/projects/demo/")
        < text.index("/projects/aardvark/")
    )


def test_the_queue_and_failures_of_all_kinds_are_shown(staff, index, slack, settings):
    settings.SLACK_WEBHOOK_SECRET, slack.replies = slack.webhook, [(404, b"no_service")]
    index.publish(release("1.0"), b"<html>")
    project = tracked(index)
    polling.poll(project)
    assert "Measuring 1 build" in staff.get("/").text
    assert "Waiting for a worker" in staff.get(f"/builds/{Build.objects.get().pk}/").text
    index.down = True
    sync(project)
    sync(project)
    deliver_due()
    page = staff.get("/activity/").text
    assert all(
        text in page
        for text in ("answered 503", "Retry", "Slack answered 404 no_service.", "Send again")
    )


def test_links_in_messages_lead_to_pages(reader, builds):
    urls = (
        links.home(),
        links.build(builds[0].pk),
        links.incident(Incident.objects.first().pk),
        links.comparison(builds[0].pk, builds[2].pk, "download"),
    )
    assert [reader.get(url).status_code for url in urls] == [200] * 4


def test_comparing_one_build_starts_from_the_one_before_it(reader, builds):
    assert (
        reader.get(f"/compare/?new={builds[2].pk}")["Location"]
        == f"/compare/?old={builds[1].pk}&new={builds[2].pk}"
    )


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/projects/nobody/", 404, "no project nobody"),
        ("/builds/999999/", 404, "no build 999999"),
        ("/projects/demo/?since=yesterday", 400, "Date has wrong format"),
        ("/incidents/?series=x", 400, "series: "),
        ("/compare/?old=x&new=y", 400, "old: "),
        ("/?csv=nothing", 404, "no such table"),
        ("/a%00b", 400, "NUL"),
    ],
)
def test_a_wrong_address_gets_a_page_that_names_the_cause(reader, builds, path, status, cause):
    response = reader.get(path)
    assert (response.status_code, cause in response.text) == (status, True)


def test_plotly_is_served_compressed_and_cached(reader, builds):
    url = re.search(r'href="(/plotly[^"]+)"', reader.get("/projects/demo/").text)[1]
    response = reader.get(url, headers={"Accept-Encoding": "gzip"})
    assert (response["Content-Encoding"], "immutable" in response["Cache-Control"]) == (
        "gzip",
        True,
    )


def test_archs_and_variants_that_are_shipped_together_differ_in_colour():
    for names in (
        "sm_35 sm_37 sm_50 sm_60 sm_61 sm_70 sm_75 compute_75",
        "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120",
        "cpu cu118 cu126 cu128 cu130",
    ):
        assert len({colour_of(name) for name in names.split()}) == len(names.split())
