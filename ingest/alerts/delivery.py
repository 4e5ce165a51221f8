"""Send pending messages, in order, until each destination has confirmed them."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence

import msgspec
from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.db.models import Min, QuerySet
from django.utils import timezone

from ingest.alerts import slack, webhook
from ingest.alerts.destinations import DEFAULT, FOR_THE_REST, SLACK, destinations_of
from ingest.alerts.message import Message, sample_message
from ingest.alerts.outcome import Outcome
from ingest.models import Announcement, Delivery, Destination, Project
from ingest.queues import Claim, Queue
from sizetrack.errors import SizetrackError

_SENDERS: dict[str, Callable[[int, Message, Destination], Outcome]] = {
    "slack": slack.send,
    "webhook": webhook.send,
}
_PAUSES = 1, 900  # seconds
_RECORDING_SECONDS, _RECORDING_PAUSE = 600, 0.1

log = logging.getLogger(__name__)


def enqueue(project: Project, message: Message, to: Iterable[Destination]) -> list[Delivery]:
    document = msgspec.to_builtins(message)
    deliveries = [project.deliveries.create(destination=e.name, message=document) for e in to]
    Announcement.objects.bulk_create(
        Announcement(delivery=delivery, incident_id=mention.id)
        for delivery in deliveries
        for mention in message.incidents
    )
    return deliveries


def _next_in_line() -> QuerySet[Delivery]:
    """The oldest pending message of each destination: a recovery must not overtake its alert."""
    pending = Delivery.objects.filter(state=Delivery.State.PENDING)
    if not settings.SLACK_WEBHOOK_SECRET:  # these wait for a process that has it
        with_own = Destination.objects.filter(kind=SLACK).exclude(url="").values("project")
        waiting = Project.objects.filter(uses_default_slack=True).exclude(pk__in=with_own)
        pending = pending.exclude(destination=DEFAULT, project__in=waiting)
        pending = pending.exclude(destination=FOR_THE_REST, project__uses_default_slack=True)
    oldest = pending.values("project", "destination").annotate(first=Min("id")).values("first")
    return pending.filter(pk__in=oldest).select_related("project").order_by("id")


DELIVERIES = Queue(_next_in_line, "project", most_attempts=None, pauses=lambda: _PAUSES)


def deliver_due(project: Project | None = None) -> bool:
    """False if a message was refused."""
    is_fine = True
    while claims := DELIVERIES.claim(project):
        is_fine &= _attempt(claims[0]) != "failed"
    return is_fine


def _attempt(claim: Claim[Delivery]) -> str:
    delivery = claim.row
    outcome = Outcome("failed", "The destination was removed before the message was sent.")
    for each in destinations_of(delivery.project):
        if each.name == delivery.destination:
            message = msgspec.convert(delivery.message, Message)
            outcome = _SENDERS[each.kind](delivery.pk, message, each)
            break
    if outcome.result == "sent":
        _record_as_sent(claim)
    else:
        log.warning("%s: %s", delivery.project.name, outcome.error)
        retry = outcome.result == "retry"
        state = Delivery.State.PENDING if retry else Delivery.State.FAILED
        claim.fail(outcome.error, retry, outcome.wait, state=state)
    return outcome.result


def _record_as_sent(claim: Claim[Delivery]) -> None:
    """Unrecorded, it would be sent again. So this waits for a database that is restarting."""
    sent_at, deadline = timezone.now(), time.monotonic() + _RECORDING_SECONDS
    while True:
        try:
            claim.finish(state=Delivery.State.SENT, sent_at=sent_at, attempts=claim.row.attempts)
            return
        except (OperationalError, InterfaceError):
            if time.monotonic() > deadline:
                raise
            connection.close()
            time.sleep(_RECORDING_PAUSE)


def send_test(project: Project, to: Sequence[Destination]) -> dict[str, str]:
    """Tried once and not recorded. Returns each destination's error, empty if it arrived."""
    if not to:
        raise SizetrackError(f"{project.name} has no Slack webhook or other destination.")
    return {each.name: _SENDERS[each.kind](0, sample_message(project), each).error for each in to}
