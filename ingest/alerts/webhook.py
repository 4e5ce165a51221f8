"""A message as plain JSON, signed with the project's secret."""

import hashlib
import hmac
import time

import msgspec

from ingest.alerts.message import Message
from ingest.alerts.outcome import Outcome, post
from ingest.models import Delivery


def send(delivery: Delivery, message: Message, url: str) -> Outcome:
    body = msgspec.json.encode(message)
    timestamp = str(int(time.time()))
    secret = delivery.project.webhook_secret.encode()
    signature = hmac.new(secret, f"{timestamp}.".encode() + body, hashlib.sha256).hexdigest()
    headers = {
        "X-Sizetrack-Delivery": str(delivery.pk),
        "X-Sizetrack-Timestamp": timestamp,
        "X-Sizetrack-Signature": f"sha256={signature}",
    }
    reply = post(url, body, headers)
    return Outcome("sent") if 200 <= reply.status < 300 else reply.failure("The webhook")
