"""Posting JSON to an address that is itself a secret, and what came of it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import requests
import urllib3

from sizetrack.remote.net.client import failure_reason
from sizetrack.remote.net.trust import trusting_session
from sizetrack.text import clean, shorten

_TIMEOUT_SECONDS = 20
_LONGEST_WAIT = 3600


@dataclass(frozen=True)
class Outcome:
    result: Literal["sent", "retry", "failed"]
    error: str = ""
    wait: int = 0  # seconds, if the destination asked for a pause


@dataclass(frozen=True)
class Reply:
    """`status` is 0 when there was none; `body` then says why."""

    status: int
    body: str
    wait: int = 0

    def failure(self, who: str) -> Outcome:
        if not self.status:
            return Outcome("retry", f"{who} cannot be reached: {self.body}.")
        # Only a bare error code is passed on: a page might quote the secret address.
        code = f" {self.body}" if re.fullmatch(r"[a-z_]{1,40}", self.body) else ""
        passing = self.status in (408, 429) or self.status >= 500
        return Outcome(
            "retry" if passing else "failed", f"{who} answered {self.status}{code}.", self.wait
        )


def post(url: str, body: bytes, headers: Mapping[str, str]) -> Reply:
    """Follows no redirect: Slack's ends on a web page that answers 200."""
    try:
        with (
            trusting_session() as session,
            session.post(
                url,
                body,
                headers={"Content-Type": "application/json", **headers},
                allow_redirects=False,
                stream=True,
                timeout=_TIMEOUT_SECONDS,
            ) as response,
        ):
            text = next(response.iter_content(1024), b"")
    except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
        return Reply(0, failure_reason(error))
    wait = response.headers.get("Retry-After", "")
    seconds = min(int(wait), _LONGEST_WAIT) if re.fullmatch(r"[0-9]{1,9}", wait) else 0
    return Reply(response.status_code, shorten(clean(text.strip()), 200), seconds)
