import re

import pytest
from django.contrib.auth.models import User
from django.urls import URLResolver, get_resolver
from rest_framework.test import APIClient

from frontend.pages.accounts import set_up_path
from ingest.intake.planning import plan_sources
from ingest.intake.tracking import track
from ingest.models import Incident, Project, Token
from tests.support.history import with_destination

WRITES = ("POST", "PUT", "PATCH", "DELETE")
WAYS_IN = {"/sign-in/", "/healthz", "/set-up/"}


def every_path(resolver=None, prefix="/"):
    """Each route of the URL table, with its parameters filled in."""
    for entry in (resolver or get_resolver()).url_patterns:
        route = re.sub(r"\(\?P<name>.*?\)|<str:name>", "demo", str(entry.pattern))
        route = prefix + re.sub(r"\(\?P<\w+>(\(\?:.*?\))?.*?\)|<.*?>", "1", route).strip("^$")
        yield from every_path(entry, route) if isinstance(entry, URLResolver) else [route]


def test_the_walk_reaches_every_route():
    paths = list(every_path())
    assert {"/", "/api/v1/projects/demo/push/", "/api/v1/builds/1/report/"} <= set(paths)
    assert all(get_resolver().resolve(path) for path in paths)


def outsiders():
    member, forged = APIClient(), APIClient(enforce_csrf_checks=True)
    member.force_login(User.objects.create_user("member"))
    forged.force_login(User.objects.create_user("staff", is_staff=True))
    revoked, secret = Token.issue("revoked")
    revoked.revoke()
    elsewhere = Token.issue("elsewhere", Project.objects.create(name="other"))[1]
    tokens = [
        APIClient(headers={"Authorization": f"Bearer {each}"})
        for each in (secret, elsewhere, "guess")
    ]
    return [APIClient(), member, forged, *tokens]


def test_no_route_can_be_written_without_staff_and_csrf_or_a_token(builds):
    paths = set(every_path()) - {"/sign-in/", "/sign-out/"}
    for client in outsiders():
        answers = {
            (method, path): client.generic(method, path) for path in paths for method in WRITES
        }
        refused = {
            key
            for key, r in answers.items()
            if r.status_code in (401, 403, 405) or r.get("Location", "").startswith("/sign-in/")
        }
        assert answers.keys() - refused == set()


def test_requiring_login_closes_every_route_but_the_ways_in(builds, reader, settings):
    settings.REQUIRE_LOGIN = True
    answers = {path: reader.get(path) for path in every_path()}
    closed = {
        path
        for path, r in answers.items()
        if r.status_code == 401 or r.get("Location", "").startswith("/sign-in/")
    }
    assert answers.keys() - closed == WAYS_IN | {"/sign-out/"}
    assert answers["/set-up/"].status_code == 403


def test_with_login_required_a_pushing_token_sees_only_its_own_status(builds, writer, settings):
    settings.REQUIRE_LOGIN = True
    pusher = APIClient(
        headers={"Authorization": f"Bearer {Token.issue('ci', Project.objects.get())[1]}"}
    )
    assert [
        path for path in every_path() if "/1/" not in path and pusher.get(path).status_code == 200
    ] == ["/api/v1/projects/demo/push/", "/sign-in/", "/healthz"]
    assert pusher.get(f"/api/v1/builds/{builds[0].pk}/").status_code == 200
    assert [writer.get(path).status_code for path in ("/api/v1/builds/", "/metrics")] == [200, 200]


def test_secrets_are_on_no_page_and_in_no_answer(builds, staff, settings):
    settings.SLACK_WEBHOOK_SECRET = "https://slack.invalid/hunter2"
    project = with_destination(Project.objects.get(), "https://slack.invalid/hunter2")
    with_destination(project, "https://hook.invalid/hunter2", "webhook", secret="hunter2")
    track(
        "demo", plan_sources(index="https://user:hunter2@index.invalid/simple", packages=["demo"])
    )
    pages = [
        staff.get(path) for path in (*every_path(), f"/incidents/{Incident.objects.first().pk}/")
    ]
    assert sum(b"index.invalid" in page.content for page in pages) >= 3
    assert not any(b"hunter2" in page.content for page in pages)


def test_a_token_is_in_the_answer_that_creates_it_and_in_no_other(staff, reader):
    created = staff.post("/api/v1/tokens/", {"name": "ci"}).json()
    assert Token.find(created["token"]).pk == created["id"]
    assert staff.get("/api/v1/tokens/").json()["results"][0]["token"] is None
    assert reader.get("/api/v1/tokens/").status_code == 401


def test_signing_in_is_throttled(reader):
    statuses = [
        reader.post("/sign-in/", {"username": "a", "password": "b"}, format="multipart").status_code
        for _ in range(11)
    ]
    assert statuses == [200] * 10 + [429]


@pytest.mark.parametrize("path", ["/api/v1/builds/{}/report/", "/builds/{}/"])
def test_costly_routes_are_throttled_for_anonymous_callers_only(
    builds, reader, staff, monkeypatch, path
):
    monkeypatch.setattr("frontend.api.access.Costly.rate", "2/min", raising=False)
    url = path.format(builds[0].pk)
    assert [client.get(url).status_code for client in (reader, reader, reader, staff)] == [
        200,
        200,
        429,
        200,
    ]


def test_the_set_up_link_makes_one_staff_user_and_then_stops_working(reader):
    link, form = (
        set_up_path(),
        {"username": "ada", "password1": "a long phrase", "password2": "a long phrase"},
    )
    assert reader.post("/set-up/?key=guess", form, format="multipart").status_code == 403
    assert reader.post(link, form, format="multipart").status_code == 302
    assert User.objects.get().is_staff
    assert APIClient().post(link, form | {"username": "eve"}, format="multipart").status_code == 403
