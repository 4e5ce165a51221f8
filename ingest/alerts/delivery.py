"""Send pending messages, in order, until each destination has confirmed them."""

import logging
from collections.abc import Callable
from datetime import timedelta

import msgspec
from django.conf import settings
from django.db.models import F, Min, QuerySet
from django.utils import timezone

from ingest.alerts import slack, webhook
from ingest.alerts.message import Message, sample_message
from ingest.alerts.outcome import Outcome
from ingest.models import Delivery, Project
from sizetrack.errors import SizetrackError

_SENDERS: dict[str, Callable[[Delivery, Message, str], Outcome]] = {
    "slack": slack.send,
    "webhook": webhook.send,
}
_LONGEST_BACKOFF = 900

log = logging.getLogger(__name__)


def enqueue(project: Project, message: Message) -> list[Delivery]:
    document = msgspec.to_builtins(message)
    return [
        project.deliveries.create(destination=name, message=document)
        for name in project.destinations
    ]


def next_in_line() -> QuerySet[Delivery]:
    """The oldest pending message of each destination: a recovery must not overtake its alert."""
    pending = Delivery.objects.filter(state=Delivery.State.PENDING)
    oldest = pending.values("project", "destination").annotate(first=Min("id")).values("first")
    return pending.filter(pk__in=oldest).select_related("project").order_by("id")


def deliver_due() -> None:
    while due := list(next_in_line().filter(due_at__lte=timezone.now())):
        for delivery in due:
            attempt(delivery)


def attempt(delivery: Delivery) -> None:
    """Of several workers one wins the claim. If it dies, the message falls due again."""
    row = Delivery.objects.filter(pk=delivery.pk, state=Delivery.State.PENDING)
    lease_end = timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)
    if not row.filter(attempts=delivery.attempts).update(
        due_at=lease_end, attempts=F("attempts") + 1
    ):
        return
    outcome = Outcome("failed", "The destination was removed before the message was sent.")
    if url := delivery.project.destinations.get(delivery.destination):
        message = msgspec.convert(delivery.message, Message)
        outcome = _SENDERS[delivery.destination](delivery, message, url)
    if outcome.result == "sent":
        row.update(state=Delivery.State.SENT, sent_at=timezone.now(), error="")
        return
    log.warning("%s: %s", delivery.project.name, outcome.error)
    wait = outcome.wait or min(2 ** min(delivery.attempts, 16), _LONGEST_BACKOFF)
    state = Delivery.State.PENDING if outcome.result == "retry" else Delivery.State.FAILED
    row.update(state=state, error=outcome.error, due_at=timezone.now() + timedelta(seconds=wait))


def requeue_failed(deliveries: QuerySet[Delivery]) -> int:
    failed = deliveries.filter(state=Delivery.State.FAILED)
    return failed.update(state=Delivery.State.PENDING, due_at=timezone.now())


def resend(delivery: Delivery) -> None:
    if not requeue_failed(Delivery.objects.filter(pk=delivery.pk)):
        raise SizetrackError(
            f"Message {delivery.pk} is {delivery.state}; only a failed one is sent again."
        )


def send_test(project: Project) -> dict[str, str]:
    """Tried once and not recorded. Returns each destination's error, empty if it arrived."""
    if not project.destinations:
        raise SizetrackError(f"{project.name} has no Slack webhook or other destination.")
    return {
        name: _SENDERS[name](Delivery(pk=0, project=project), sample_message(project), url).error
        for name, url in project.destinations.items()
    }
