"""Send a refused message again, unless a later one has overtaken it; or dismiss it."""

import msgspec
from django.db.models import QuerySet
from django.utils import timezone

from ingest.alerts.message import Mention, Message
from ingest.models import Announcement, Delivery
from sizetrack.errors import SizetrackError


def undelivered() -> QuerySet[Delivery]:
    """Those that were refused, whether or not they are still being tried."""
    return Delivery.objects.filter(state__in=["pending", "failed"]).exclude(error="")


def resend(delivery: Delivery) -> None:
    _require_failed(delivery)
    if is_stale(delivery):
        raise SizetrackError(
            f"A later message has overtaken message {delivery.pk}, so it can only be dismissed."
        )
    _requeue(delivery)


def resend_all(deliveries: QuerySet[Delivery]) -> None:
    """Those that failed. Stale ones are dismissed."""
    failed = list(deliveries.filter(state=Delivery.State.FAILED).order_by("id"))
    for delivery in failed:
        if is_stale(delivery):
            dismiss(delivery)
        else:
            _requeue(delivery)


def dismiss(delivery: Delivery) -> None:
    _require_failed(delivery)
    _while_failed(delivery).update(state=Delivery.State.DISMISSED)


def is_stale(delivery: Delivery) -> bool:
    message = msgspec.convert(delivery.message, Message)
    return bool(message.incidents) and not _still_news(delivery, message)


def _requeue(delivery: Delivery) -> None:
    message = msgspec.convert(delivery.message, Message)
    news = _still_news(delivery, message)
    if news and news[0] != message.incidents[0]:  # its figures are those of what was overtaken
        event = "recovered" if news[0].state == "recovered" else "opened"
        message = Message(event, message.project, news[0].headline, news[0].url)
    document = msgspec.to_builtins(msgspec.structs.replace(message, incidents=news))
    _while_failed(delivery).update(
        state=Delivery.State.PENDING, due_at=timezone.now(), message=document
    )


def _still_news(delivery: Delivery, message: Message) -> list[Mention]:
    """Its incidents of which the destination has heard nothing later. Pending ones keep order."""
    later = Announcement.objects.filter(
        incident__in=[mention.id for mention in message.incidents],
        delivery__gt=delivery.pk,
        delivery__destination=delivery.destination,
        delivery__state=Delivery.State.SENT,
    )
    overtaken = set(later.values_list("incident", flat=True))
    return [mention for mention in message.incidents if mention.id not in overtaken]


def _require_failed(delivery: Delivery) -> None:
    if delivery.state != Delivery.State.FAILED:
        raise SizetrackError(
            f"Message {delivery.pk} is {delivery.state}; "
            "only a failed one is sent again or dismissed."
        )


def _while_failed(delivery: Delivery) -> QuerySet[Delivery]:
    return Delivery.objects.filter(pk=delivery.pk, state=Delivery.State.FAILED)
