"""What a form refuses, and how it says so."""

import re

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from ingest.models import Incident, Project, Rule
from sizetrack.errors import SizetrackError
from tests.builders.archives import demo_wheel
from tests.builders.names import release
from tests.support.history import sync, tracked


@pytest.mark.parametrize(
    ("query", "field", "kept"),
    [
        ("/builds/latest-{}/?tab=advice&target=100", "target", 'value="100"'),
        (
            "/builds/latest-{}/?tab=advice&target=pypi&size=installed",
            "target",
            "selected>installed",
        ),
        ("/projects/demo/?since=2026-02-02&until=2026-01-01", "until", 'value="2026-01-01"'),
    ],
)
def test_a_wrong_value_is_kept_with_its_message_beside_it(reader, builds, query, field, kept):
    page = reader.get(query.format(builds[0].series_id))
    assert (page.status_code, kept in page.text) == (400, True)
    assert re.search(f'name="{field}"[^>]*><span class="problem"', page.text)


def test_a_plan_and_a_what_if_can_be_asked_together(reader, builds):
    page = reader.get(f"/builds/{builds[2].pk}/?tab=advice&keep_arch=sm_70&drop_arch=sm_80").text
    assert re.findall(r'name="(\w+_arch)" value="(\w+)" checked', page) == [
        ("keep_arch", "sm_70"),
        ("drop_arch", "sm_80"),
    ]


def test_a_blank_reason_gets_plain_words(writer, builds):
    url = f"/api/v1/incidents/{Incident.objects.first().pk}/accept/"
    error = writer.post(url, {"reason": " "}).json()["error"]
    assert (error["field"], error["message"]) == ("reason", "This cannot be left empty.")


def test_an_equal_rule_and_a_step_without_thresholds_are_refused(writer, builds, capsys):
    ceiling = {"project": "demo", "kind": "ceiling", "limit": "150MB"}
    assert writer.post("/api/v1/rules/", ceiling).status_code == 201
    count = Rule.objects.count()
    again = writer.post("/api/v1/rules/", ceiling | {"limit": "150 mb"}).json()
    assert "has this rule already" in again["error"]["message"]
    call_command("rule", "demo", "--add", "ceiling", "--limit", "150MB")
    assert ("Nothing was added" in capsys.readouterr().err, Rule.objects.count()) == (True, count)
    assert writer.post("/api/v1/rules/", ceiling | {"variants": ["cu110"]}).status_code == 201
    step = f"/api/v1/rules/{Rule.objects.get(kind='step').pk}/"
    assert writer.patch(step, {"min_bytes": None}).status_code == 200
    for cleared in ({"min_percent": None}, {"min_percent": None, "min_bytes": None}):
        assert writer.patch(step, cleared).json()["error"]["field"] == "min_percent"


def test_a_mended_source_loses_its_old_error(staff, index):
    index.publish(release("1.0"), demo_wheel())
    project = tracked(index, index=f"{index.url}/simpel")
    sync(project)
    assert "answered 403" in staff.get("/projects/demo/settings/").text
    staff.patch(f"/api/v1/sources/{project.sources.get().pk}/", {"location": index.simple})
    assert "answered 403" not in staff.get("/projects/demo/settings/").text


def test_a_project_tracks_the_package_of_its_name(db, index):
    index.publish(release("1.0"), demo_wheel())
    call_command("track", "demo", "--index", index.simple)
    with pytest.raises(SizetrackError, match="--package"):
        call_command("track", "mine", "--index", index.simple)
    assert Project.objects.get().sources.get().packages == ["demo"]


@pytest.mark.django_db
def test_signing_out_works_after_the_session_has_ended_or_changed(settings):
    settings.REQUIRE_LOGIN = True
    client = Client(enforce_csrf_checks=True)
    assert client.post("/sign-out/", follow=True).redirect_chain[-1] == ("/sign-in/?next=/", 302)
    client.force_login(User.objects.create_user("ada"))
    assert client.get("/sign-out/", follow=True).resolver_match.url_name == "overview"
    assert client.post("/sign-out/", follow=True).resolver_match.url_name == "sign-in"
