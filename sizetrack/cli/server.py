"""A sizetrack server, as `push` and `ready` talk to it."""

import gzip
import time
from typing import Any
from urllib.parse import quote

import msgspec
import requests

from sizetrack.cli.progress import notify
from sizetrack.errors import SizetrackError
from sizetrack.measure.report import Report
from sizetrack.net.addresses import host_of, redact
from sizetrack.net.client import translated_errors
from sizetrack.net.trust import trusting_session

_TIMEOUT_SECONDS = 300
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 15.0


class Server:
    def __init__(self, url: str, token: str, project: str, wait: int) -> None:
        host_of(url)
        if not (token.isascii() and token.isprintable()):
            raise SizetrackError("The token holds characters that no token has.")
        base = url.rstrip("/").removesuffix("/api/v1")
        self._api, self._project = f"{base}/api/v1/", f"projects/{quote(project, safe='')}/"
        self._token, self._wait = token, wait

    def signatures(self) -> str:
        if not self._token:
            raise SizetrackError("Set SIZETRACK_TOKEN to a token made with `sizetrack token NAME`.")
        return str(self._call("GET", f"{self._project}push/")["signatures"])

    def readiness(self, version: str, variants: list[str], package: str) -> Any:
        query = {"version": version, "variant": variants, "package": package}
        route = f"{self._project}readiness/"
        return self._settled(self._call("GET", route, params=query), route, query)

    def push(self, report: Report, variant: str, candidate: bool) -> Any:
        answer = self._call(
            "POST",
            f"{self._project}push/",
            params={"variant": variant, "candidate": str(candidate).lower()},
            data=gzip.compress(msgspec.json.encode(report), compresslevel=3),
            headers={"Content-Type": "application/json", "Content-Encoding": "gzip"},
        )
        if candidate:
            route = f"builds/{answer['build']['id']}/verdict/"
            answer["verdict"] = self._settled(answer["verdict"], route, {})
        return answer

    def _settled(self, ruling: Any, route: str, query: dict[str, Any]) -> Any:
        """Ask again while the server measures what it lacks to rule."""
        if not isinstance(ruling, dict) or "outcome" not in ruling:
            raise SizetrackError(
                "That is no answer of this sizetrack's API; check --server, or upgrade it."
            )
        deadline, pause = time.monotonic() + self._wait, _FIRST_PAUSE
        while not ruling["passed"] and ruling["measuring"] and time.monotonic() < deadline:
            if pause == _FIRST_PAUSE:
                notify(f"Waiting up to {self._wait} s for the server to measure what it needs.")
            time.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)
            ruling = self._call("GET", route, params=query)
        return ruling

    def _call(self, method: str, route: str, **arguments: Any) -> Any:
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
            answer = response.json()
            if response.status_code < 300:
                return answer
            reason = answer["error"]["message"]
        except (ValueError, KeyError, TypeError):
            reason = "That is not an answer of sizetrack's API; check --server."
        raise SizetrackError(f"{redact(url)} answered {response.status_code}: {reason}")
