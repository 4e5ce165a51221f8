import gzip

import msgspec
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from ingest.alerts.delivery import deliver_due
from ingest.judging.replay import replay
from ingest.models import Build, Delivery, Incident, Project, Source
from ingest.pipeline import settle, work
from tests.builders.archives import demo_wheel, measure
from tests.builders.names import nightly, release
from tests.support.history import add_rule, push, small_project, sync, tracked, with_destination


def push_report(client, filename, query="", change=None, **shape):
    document = msgspec.to_builtins(measure(demo_wheel(**shape), filename)) | (change or {})
    body = gzip.compress(msgspec.json.encode(document))
    return client.post(
        f"/api/v1/projects/demo/push/?{query}", body, content_type="application/json"
    )


def test_a_project_source_and_rule_are_created_changed_and_deleted(writer, index):
    index.publish(release("1.0"), demo_wheel())
    assert writer.post("/api/v1/projects/", {"name": "demo"}).status_code == 201
    source = writer.post(
        "/api/v1/sources/",
        {"project": "demo", "kind": "index", "location": index.simple, "packages": ["demo"]},
    ).json()
    rule = writer.post(
        "/api/v1/rules/", {"project": "demo", "kind": "step", "min_bytes": "5MB"}
    ).json()
    assert (rule["min_bytes"], rule["min_percent"], rule["size"]) == (5_000_000, None, "both")
    assert (
        writer.patch(f"/api/v1/rules/{rule['id']}/", {"min_percent": 2})
        .json()["text"]
        .count("2% and 5.00 MB")
        == 1
    )
    assert writer.get("/api/v1/rules/?project=demo").json()["count"] == 7
    assert writer.post("/api/v1/projects/demo/sync/").status_code == 202
    sync(Project.objects.get())
    assert (
        writer.patch(f"/api/v1/sources/{source['id']}/", {"enabled": False}).json()["matched"] == 1
    )
    assert writer.delete("/api/v1/projects/demo/").status_code == 204
    assert not Build.objects.exists()


def test_a_preview_lists_files_and_sizes_and_downloads_nothing(writer, index):
    index.speaks_json = True
    index.publish(release("1.0"), bytes(2500))
    preview = writer.post(
        "/api/v1/sources/preview/", {"project": "demo", "index": index.simple, "packages": ["demo"]}
    ).json()
    assert (preview["text"], index.downloads, Source.objects.count()) == ("1 file, 2.50 kB", [], 0)


def test_a_folder_cannot_be_added_or_reached_through_the_api(writer, tmp_path):
    source = tracked(None, links=str(tmp_path)).sources.get()
    attempts = [
        writer.post("/api/v1/sources/", {"project": "demo", "kind": "folder", "location": "/"}),
        writer.post(
            "/api/v1/sources/", {"project": "demo", "kind": "links", "location": "file:///"}
        ),
        writer.patch(f"/api/v1/sources/{source.pk}/", {"location": "/"}),
        *(
            writer.post(f"/api/v1/sources/{route}/", {"project": "demo", "links": "/"})
            for route in ("track", "preview")
        ),
    ]
    assert [response.status_code for response in attempts] == [400] * 5


def test_a_failed_build_is_retried_and_a_build_deleted(writer, index):
    file = index.publish(release("1.0"), demo_wheel(), present=False)
    sync(tracked(index))
    url = f"/api/v1/builds/{Build.objects.get().pk}/"
    assert writer.get(f"{url}report/").status_code == 409
    file.present = True
    assert writer.post(f"{url}retry/").json()["state"] == "queued"
    assert list(work()) == [True]
    assert (writer.delete(url).status_code, writer.get(url).status_code) == (204, 404)


def test_accepting_records_who_and_why_once(writer, builds):
    url = f"/api/v1/incidents/{Incident.objects.get(kind='step').pk}/accept/"
    assert writer.post(url, {}).json()["error"]["field"] == "reason"
    accepted = writer.post(url, {"reason": "Needed."}).json()
    assert (accepted["state"], accepted["accepted_by"], accepted["accepted_reason"]) == (
        "accepted",
        "token ci",
        "Needed.",
    )
    assert writer.post(url, {"reason": "Again."}).status_code == 409


def test_pushing_the_same_build_again_changes_nothing(writer):
    first = push_report(writer, nightly(0))
    rows = list(Build.objects.values())
    second = push_report(writer, nightly(0))
    assert (first.status_code, second.status_code, list(Build.objects.values())) == (201, 200, rows)


def test_a_candidate_is_judged_against_the_latest_build_and_leaves_no_trace(
    writer, slack, settings
):
    settings.SLACK_WEBHOOK_SECRET = slack.webhook
    small_project()
    baseline = push_report(writer, nightly(0)).json()["build"]
    verdict = push_report(
        writer,
        "demo-2.1.0a0+cu110.gitabc1234-cp38-cp38-linux_x86_64.whl",
        "candidate=true",
        cudnn=9000,
    ).json()["verdict"]
    assert (verdict["passed"], verdict["baseline"], verdict["findings"][0]["kind"]) == (
        False,
        baseline["id"],
        "step",
    )
    assert "Size check failed" in verdict["markdown"] and "cuDNN" in verdict["markdown"]
    assert writer.get(f"/api/v1/series/{baseline['series']}/history/").json()["count"] == 1
    assert (Incident.objects.count(), Delivery.objects.count()) == (0, 0)


def test_a_candidate_over_a_ceiling_fails_though_it_did_not_grow(writer):
    add_rule(small_project(), "ceiling", limit="1kB")
    push_report(writer, nightly(0))
    assert not push_report(writer, nightly(1), "candidate=true").json()["verdict"]["passed"]


@pytest.mark.parametrize(
    "change",
    [
        {"format": 9},
        {"download_bytes": 2**64},
        {"installed_bytes": 1},
        {"filename": "a\0"},
        {"binaries": [{}]},
    ],
)
def test_a_wrong_report_is_refused_before_anything_is_stored(writer, change):
    response = push_report(writer, nightly(0), change=change)
    assert (response.status_code, response.json()["error"]["field"], Project.objects.count()) == (
        400,
        "report",
        0,
    )


def test_a_candidate_creates_no_project_and_says_when_it_has_no_baseline(writer):
    assert push_report(writer, nightly(0), "candidate=true").status_code == 404
    push_report(writer, nightly(0))
    verdict = push_report(writer, nightly(1, "gitabc"), "candidate=true").json()["verdict"]
    assert (verdict["baseline"], verdict["outcome"]) == (None, "unjudged")
    assert "The project has demo cu110" in verdict["unknowns"][0]


def test_an_uploads_options_may_be_form_fields(writer):
    small_project()
    form = {"file": SimpleUploadedFile(release("1.0"), demo_wheel()), "candidate": "true"}
    assert writer.post("/api/v1/projects/demo/upload/", form, format="multipart").json()["build"][
        "candidate"
    ]


def test_a_report_that_expands_past_the_limit_is_refused(writer, monkeypatch):
    monkeypatch.setattr("frontend.api.formats.MAX_REPORT_BYTES", 2000)
    assert push_report(writer, nightly(0)).status_code == 413


def test_an_upload_is_accepted_measured_by_a_worker_and_then_removed(
    writer, django_capture_on_commit_callbacks
):
    def upload():
        return writer.post(
            "/api/v1/projects/demo/upload/",
            {"file": SimpleUploadedFile(release("1.0"), demo_wheel())},
            format="multipart",
        )

    response = upload()
    assert (response.status_code, writer.get(response["Location"]).json()["state"]) == (
        202,
        "queued",
    )
    name = Build.objects.get().url
    with django_capture_on_commit_callbacks(execute=True):
        assert list(work()) == [True]
    assert (upload().json()["build"]["state"], Build.objects.count()) == ("measured", 1)
    assert not default_storage.exists(name)


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "field"),
    [
        ("get", "builds/?series=99999999999999999999999", None, 400, "series"),
        ("get", "builds/?version=a%00b", None, 400, "version"),
        ("get", "builds/?since=2026-13-45", None, 400, "since"),
        ("get", "builds/?page=999999999999999999999", None, 404, None),
        ("get", "builds/999999999999999999999999/", None, 404, None),
        ("get", "series/999999999999999999/history/", None, 404, None),
        ("get", "compare/?old=1", None, 400, "new"),
        ("get", "compare/?old=888888&new=latest-888888", None, 404, None),
        ("get", "projects/demo/chart/?stack=colour", None, 400, "stack"),
        ("get", "nothing/", None, 404, None),
        ("post", "projects/", '{"name": "demo"}', 400, "name"),
        ("post", "projects/", '{"name": "a\\u0000"}', 400, "name"),
        ("post", "projects/", '{"name": "a", "signatures": "\\ud800"}', 400, None),
        ("post", "projects/", "[", 400, None),
        (
            "post",
            "rules/",
            '{"project": "demo", "kind": "step", "min_percent": "nan"}',
            400,
            "min_percent",
        ),
        (
            "post",
            "rules/",
            '{"project": "demo", "kind": "step", "min_bytes": 1e30}',
            400,
            "min_bytes",
        ),
        ("post", "rules/", '{"project": "demo", "kind": "ceiling", "limit": "huge"}', 400, "limit"),
        ("post", "projects/demo/push/", "", 400, "report"),
        ("put", "projects/demo/", "{}", 405, None),
    ],
)
def test_bad_input_has_one_error_shape(writer, method, path, body, status, field):
    small_project()
    response = writer.generic(method.upper(), f"/api/v1/{path}", body or "", "application/json")
    error = response.json()["error"]
    assert (response.status_code, error["field"], bool(error["message"])) == (status, field, True)


def test_destinations_the_digest_and_an_owner_are_set_through_the_api(builds, writer, reader):
    added = {"project": "demo", "kind": "slack", "url": "https://hooks.invalid/hunter2"}
    for more in ({}, {"name": "rocm", "variants": ["rocm*"], "kinds": ["step"]}):
        assert writer.post("/api/v1/destinations/", added | more).status_code == 201
    listed = writer.get("/api/v1/destinations/?project=demo")
    assert [each["name"] for each in listed.json()["results"]] == ["slack", "rocm"]
    assert b"hunter2" not in listed.content
    refused = writer.post("/api/v1/destinations/", added | {"kinds": ["stap"]})
    assert refused.json()["error"]["field"] == "kinds"
    assert writer.patch("/api/v1/projects/demo/", {"digest": True}).json()["digest"] is True
    assert "cu110" in reader.get("/api/v1/projects/demo/digest/").json()["sections"]["Sizes"][0]
    pk = Incident.objects.get(kind="step").pk
    assigned = {"owner": "kernels", "ticket": "https://tickets.invalid/7"}
    assert writer.patch(f"/api/v1/incidents/{pk}/", assigned).status_code == 200
    assert writer.patch(f"/api/v1/incidents/{pk}/", {"ticket": "javascript:x"}).status_code == 400
    for path in (
        "/incidents/",
        f"/incidents/{pk}/",
        "/projects/demo/",
        "/api/v1/projects/demo/chart/",
    ):
        assert all(text.encode() in reader.get(path).content for text in assigned.values())


def test_a_renamed_destination_keeps_its_waiting_messages(builds, writer, slack):
    project = with_destination(builds[0].series.project, slack.webhook)
    push(project, nightly(3), gpu=400_000)
    url = f"/api/v1/destinations/{project.destinations.get().pk}/"
    assert writer.patch(url, {"name": "releases"}).status_code == 200
    assert (deliver_due(), len(slack.messages)) == (True, 1)


def test_a_projects_unknown_field_is_refused_and_not_dropped(writer):
    answer = writer.post("/api/v1/projects/", {"name": "p", "slack_webhook": "https://a.invalid/"})
    assert (answer.status_code, "slack_webhook" in answer.text) == (400, True)


def test_a_number_is_a_projects_name_and_never_its_id(builds, reader):
    assert reader.get(f"/api/v1/projects/{builds[0].series.project_id}/").status_code == 404


def test_a_date_brings_back_retired_series(writer, index):
    source = tracked(index).sources.get()
    Source.objects.update(skips_retired=True)
    answer = writer.patch(f"/api/v1/sources/{source.pk}/", {"since": "2020-01-01"})
    assert answer.json()["skips_retired"] is False


def test_an_incident_that_has_an_owner_outlives_its_rules_change(writer):
    project = small_project()
    project.rules.update(enabled=False)
    push(project, release("1.0"))
    push(project, release("1.1"), gpu=400_000)
    rule = writer.post("/api/v1/rules/", {"project": "demo", "kind": "step", "min_percent": 5})
    settle(project)
    incident = Incident.objects.get()
    writer.patch(f"/api/v1/incidents/{incident.pk}/", {"owner": "ada"})
    writer.patch(f"/api/v1/rules/{rule.json()['id']}/", {"min_percent": 9000})
    settle(project)
    assert list(Incident.objects.values_list("owner", "reason")) == [("ada", "rule_changed")]


def test_a_replay_fires_only_where_the_rule_would(builds):
    project = builds[0].series.project
    rule = add_rule(project, "ceiling", limit="20kB")
    assert replay(rule)
    rule.only_on_pypi = True
    assert replay(rule) == []
