import hashlib
import hmac
import json
import re
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from ingest.alerts import slack as block_kit
from ingest.alerts.delivery import deliver_due, enqueue
from ingest.alerts.destinations import destinations_of
from ingest.alerts.message import BuildSize, Mention, Message
from ingest.alerts.resending import resend
from ingest.models import Delivery, Project
from tests.support.history import with_destination
from tests.support.services import free_port
from tests.support.slack import SECRET_PATH, breaches

pytestmark = pytest.mark.django_db


@pytest.fixture
def project(slack):
    return with_destination(Project.objects.create(name="demo"), slack.webhook)


def send(project, title="grew"):
    enqueue(
        project,
        Message("opened", "demo", title, "https://sizes.example/"),
        destinations_of(project),
    )
    deliver_due()
    return Delivery.objects.latest("id")


def later():
    Delivery.objects.update(due_at=timezone.now())
    deliver_due()


@pytest.mark.parametrize(
    ("reply", "state"),
    [
        ((200, b"ok"), "sent"),
        ((200, b"<html>a web page</html>"), "failed"),
        ((302, b"", {"Location": "/"}), "failed"),
        ((404, b"no_service"), "failed"),
        ((410, b"channel_is_archived"), "failed"),
        ((429, b"rate_limited"), "pending"),
        ((502, b""), "pending"),
    ],
)
def test_only_a_200_with_ok_counts_as_sent(project, slack, reply, state):
    slack.replies = [reply]
    assert (send(project).state, len(slack.posts)) == (state, 1)


def test_retry_after_is_honoured_and_later_messages_wait_their_turn(project, slack):
    slack.replies = [(429, b"", {"Retry-After": "600"})]
    assert send(project, "first").due_at > timezone.now() + timedelta(seconds=500)
    send(project, "second")
    assert slack.messages == []
    later()
    assert [text.split("\n")[0] for text in slack.texts] == ["[demo] first", "[demo] second"]


def test_an_outage_is_retried_with_longer_and_longer_pauses(project, slack):
    slack.replies = [(500, b"")] * 6
    send(project)
    for _ in range(5):
        later()
    assert Delivery.objects.get().due_at > timezone.now() + timedelta(seconds=20)
    later()
    assert len(slack.messages) == 1


def test_rejected_blocks_fall_back_to_the_plain_text(project, slack):
    slack.replies = [(400, b"invalid_blocks")]
    assert (send(project).state, "blocks" in slack.messages[0]) == ("sent", False)


def test_a_failed_message_can_go_to_the_mended_address(project, slack):
    project.destinations.update(url=f"{slack.webhook}-wrong")
    failed = send(project)
    project.destinations.update(url=slack.webhook)
    resend(failed)
    deliver_due()
    assert (failed.error, len(slack.messages)) == ("Slack answered 302.", 1)


def test_the_address_is_in_no_error_and_no_log(project, slack, caplog):
    caplog.set_level("DEBUG")
    slack.replies = [(404, f"Cannot POST {SECRET_PATH}".encode())]
    errors = send(project).error
    project.destinations.update(url=f"http://127.0.0.1:{free_port()}{SECRET_PATH}")
    errors += send(project).error
    assert "refused" in errors
    assert "very-secret" not in errors + caplog.text


def test_the_plain_webhook_is_signed(slack):
    project = with_destination(
        Project.objects.create(name="demo"), f"{slack.url}/plain", "webhook", secret="key"
    )
    assert send(project).state == "sent"
    ((headers, body),) = slack.posts
    signed = f"{headers['X-Sizetrack-Timestamp']}.".encode() + body
    assert (
        headers["X-Sizetrack-Signature"]
        == "sha256=" + hmac.new(b"key", signed, hashlib.sha256).hexdigest()
    )
    assert json.loads(body)["title"] == "grew"


@given(st.sampled_from(["<!channel>", "vector<int>&", "&", "*_`", "x"]), st.integers(1, 5000))
def test_any_name_stays_text_and_within_slacks_limits(piece, count):
    name = piece * count
    point, mention = (
        BuildSize(1, name, name, 5),
        Mention(1, "step", "open", name, name, "https://sizes.example/1"),
    )
    message = Message(
        "opened",
        name,
        name,
        "https://sizes.example/",
        [mention] * 60,
        [name] * 40,
        [name],
        1,
        name,
        point,
        point,
        [name] * 3,
        name,
        [name],
        f"https://git.example/{name}"[:200],
    )
    body = block_kit.payload(message)
    assert breaches(body) == []
    (marked_up,) = (b["text"]["text"] for b in body["blocks"] if '"mrkdwn"' in json.dumps(b))
    assert re.sub(r"<https://[^<>|]+\|", "<", marked_up) == (
        "<Open the comparison> · <Incident> · <Commits>"
    )
