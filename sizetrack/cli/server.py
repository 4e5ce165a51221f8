"""A sizetrack server, as `push` and `ready` talk to it."""

import gzip
import os
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
import requests

from sizetrack.errors import SizetrackError
from sizetrack.model.report import Report
from sizetrack.model.verdicts import Readiness, Verdict
from sizetrack.remote.net.addresses import host_of, redact
from sizetrack.remote.net.client import translated_errors
from sizetrack.remote.net.trust import trusting_session
from sizetrack.render.progress import notify

T = TypeVar("T")
R = TypeVar("R", Verdict, Readiness)

_TIMEOUT_SECONDS = 300
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 15.0


class Pushed(msgspec.Struct):
    created: bool
    build: dict[str, Any]
    verdict: Verdict


class Server:
    def __init__(self, options: Namespace) -> None:
        host_of(options.server)
        self._token = str(options.token or os.environ.get("SIZETRACK_TOKEN", "")).strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise SizetrackError("The token holds characters that no token has.")
        self._api = f"{options.server.rstrip('/').removesuffix('/api/v1')}/api/v1/"
        self._project, self._wait = f"projects/{quote(options.project, safe='')}/", options.wait

    def signatures(self) -> str:
        if not self._token:
            raise SizetrackError("Set SIZETRACK_TOKEN to a token made with `sizetrack token NAME`.")
        return self._call(dict[str, str], "GET", f"{self._project}push/").get("signatures", "")

    def readiness(self, version: str, variants: list[str], package: str) -> Readiness:
        query = {"version": version, "variant": variants, "package": package}
        ask = partial(self._call, Readiness, "GET", f"{self._project}readiness/", params=query)
        return self._settled(ask(), ask)

    def push(self, report: Report, variant: str, candidate: bool) -> Pushed:
        answer = self._call(
            Pushed,
            "POST",
            f"{self._project}push/",
            params={"variant": variant, "candidate": str(candidate).lower()},
            data=gzip.compress(msgspec.json.encode(report), compresslevel=3),
            headers={"Content-Type": "application/json", "Content-Encoding": "gzip"},
        )
        if candidate:
            ask = partial(self._call, Verdict, "GET", f"builds/{answer.build['id']}/verdict/")
            answer.verdict = self._settled(answer.verdict, ask)
        return answer

    def _settled(self, ruling: R, ask: Callable[[], R]) -> R:
        """Ask again while the server measures what it lacks to rule."""
        deadline, pause = time.monotonic() + self._wait, _FIRST_PAUSE
        while not ruling.passed and ruling.measuring and time.monotonic() < deadline:
            if pause == _FIRST_PAUSE:
                notify(f"Waiting up to {self._wait} s for the server to measure what it needs.")
            time.sleep(pause)
            pause, ruling = min(pause * 2, _LONGEST_PAUSE), ask()
        return ruling

    def _call(self, kind: type[T], method: str, route: str, **arguments: Any) -> T:
        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            if self._token:
                request.headers["Authorization"] = f"Bearer {self._token}"
            return request

        url = self._api + route
        with translated_errors(url), trusting_session() as session:
            response = session.request(
                method,
                url,
                auth=sign,
                allow_redirects=False,
                timeout=_TIMEOUT_SECONDS,
                **arguments,
            )
        try:
            if response.status_code < 300:
                return msgspec.json.decode(response.content, type=kind)
            reason = response.json()["error"]["message"]
        except (msgspec.MsgspecError, ValueError, KeyError, TypeError):
            reason = "That is no answer of this sizetrack's API; check --server, or upgrade it."
        raise SizetrackError(f"{redact(url)} answered {response.status_code}: {reason}")
