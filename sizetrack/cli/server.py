"""A sizetrack server, as `push` and `ready` talk to it."""

import gzip
from typing import Any
from urllib.parse import quote

import msgspec
import requests

from sizetrack.errors import SizetrackError
from sizetrack.measure.report import Report
from sizetrack.net.addresses import host_of, redact
from sizetrack.net.client import translated_errors
from sizetrack.net.trust import trusting_session

_TIMEOUT_SECONDS = 300


class Server:
    def __init__(self, url: str, token: str, project: str) -> None:
        host_of(url)
        if not (token.isascii() and token.isprintable()):
            raise SizetrackError("The token holds characters that no token has.")
        base = url.rstrip("/").removesuffix("/api/v1")
        self._url = f"{base}/api/v1/projects/{quote(project, safe='')}/"
        self._token = token

    def signatures(self) -> str:
        if not self._token:
            raise SizetrackError("Set SIZETRACK_TOKEN to a token made with `sizetrack token NAME`.")
        return str(self._call("GET", "push/")["signatures"])

    def readiness(self, version: str, variants: list[str], package: str) -> Any:
        query = {"version": version, "variant": variants, "package": package}
        return self._call("GET", "readiness/", params=query)

    def push(self, report: Report, variant: str, candidate: bool) -> Any:
        return self._call(
            "POST",
            "push/",
            params={"variant": variant, "candidate": str(candidate).lower()},
            data=gzip.compress(msgspec.json.encode(report), compresslevel=3),
            headers={"Content-Type": "application/json", "Content-Encoding": "gzip"},
        )

    def _call(self, method: str, route: str, **arguments: Any) -> Any:
        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            if self._token:
                request.headers["Authorization"] = f"Bearer {self._token}"
            return request

        url = self._url + route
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
