"""A message as plain JSON, signed with the destination's secret."""

import hashlib
import hmac
import time

import msgspec

from ingest.alerts.message import Message
from ingest.alerts.outcome import Outcome, post
from ingest.models import Destination


def send(delivery: int, message: Message, to: Destination) -> Outcome:
    body = msgspec.json.encode(message)
    timestamp = str(int(time.time()))
    secret = to.secret.encode()
    signature = hmac.new(secret, f"{timestamp}.".encode() + body, hashlib.sha256).hexdigest()
    headers = {
        "X-Sizetrack-Delivery": str(delivery),
        "X-Sizetrack-Timestamp": timestamp,
        "X-Sizetrack-Signature": f"sha256={signature}",
    }
    reply = post(to.url, body, headers)
    return Outcome("sent") if 200 <= reply.status < 300 else reply.failure("The webhook")
