import shutil

import pytest
from django.core.management import call_command
from rest_framework.test import APIClient

from ingest.alerts.delivery import deliver_due
from ingest.models import Incident
from tests.support.repository import Repository
from tests.support.story import Story

pytestmark = pytest.mark.django_db


@pytest.fixture
def clone(tmp_path):
    repository = Repository(tmp_path / "clone")
    repository.commit("Start")
    repository.edit("Add Hopper <!channel>", "Makefile", "ARCHS = 80", "ARCHS = 80 90")
    repository.harmless(20, "")
    repository.save()
    return repository


@pytest.fixture
def story(settings, slack, clone):
    settings.SLACK_WEBHOOK_SECRET = slack.webhook
    story = Story()
    call_command("project", "demo", clone=str(clone.path), repository="https://git.example/demo")
    story.project.refresh_from_db()
    story.night(0, archs=("sm_80",), commit=clone.find("Start"))
    return story


def test_an_incident_and_its_message_carry_the_suspects(story, clone, slack):
    story.night(1, archs=("sm_80", "sm_90"), commit=clone.git("rev-parse", "main"))
    deliver_due()
    guilty, pk = clone.find("Add Hopper <!channel>"), Incident.objects.get(kind="step").pk
    assert APIClient().get(f"/api/v1/incidents/{pk}/").json()["suspects"][0]["commit"] == guilty
    assert f"https://git.example/demo/commit/{guilty}" in APIClient().get(f"/incidents/{pk}/").text
    (message,) = slack.messages
    assert f"{guilty[:10]} Add Hopper &lt;!channel&gt;" in message["text"]
    assert f"/commit/{guilty}|" in str(message["blocks"])


@pytest.mark.parametrize("is_gone", [False, True])
def test_a_stale_or_missing_clone_costs_only_the_suspects(story, clone, is_gone):
    if is_gone:
        shutil.rmtree(clone.path)
    story.night(1, archs=("sm_80", "sm_90"), commit="f" * 40)
    note = Incident.objects.get(kind="step").suspects_note
    assert ("cannot be read" if is_gone else f"no commit {'f' * 40}") in note
    assert str(clone.path) not in note
    assert story.messages[0]["causes"]
