"""The web server: waitress, with a thread left for light requests, and no upload from strangers."""

import gc
import sys
from importlib import import_module
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.core.wsgi import get_wsgi_application
from django.db import Error as DatabaseError
from django.db import connection
from django.http import parse_cookie
from waitress import create_server
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from frontend.api.access import PROXIED, bearer_token
from frontend.crowding import MOST_WAITING
from sizetrack.errors import SizetrackError

_LIGHT_THREADS = 8
_LARGEST_ANONYMOUS_BODY = 2**16
_PROXY_HEADERS = {"FORWARDED", "X_FORWARDED_FOR", "X_FORWARDED_HOST", "X_REAL_IP", "VIA"}
# A light request gives up the interpreter at each read, and then waits this long for a heavy one.
_SWITCH_SECONDS = 0.0002


class _Parser(HTTPRequestParser):  # type: ignore[misc]
    """Waitress stores a whole body before Django sees the request."""

    chunked: bool
    content_length: int
    is_refused = False

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        headers = self.headers
        if not _PROXY_HEADERS.isdisjoint(headers):
            headers[PROXIED] = "1"
        is_large = self.chunked or self.content_length > _LARGEST_ANONYMOUS_BODY
        if is_large and not _may_write(headers):  # Django refuses it the same without its body
            self.is_refused, self.body_rcv, self.expect_continue = True, None, False
            self.chunked, self.content_length = False, 0
            headers.update(CONTENT_LENGTH="0", CONNECTION="close")
            self.connection_close = True

    def received(self, data: bytes) -> int:
        consumed: int = super().received(data)
        return len(data) if self.is_refused else consumed  # the body is not a next request


def _may_write(headers: dict[str, str]) -> bool:
    """It runs in the thread that reads all sockets, so it keeps no connection open."""
    try:
        if bearer_token(headers.get("AUTHORIZATION", "")):
            return True
        key = parse_cookie(headers.get("COOKIE", "")).get(settings.SESSION_COOKIE_NAME)
        user = SessionStore(key).get(SESSION_KEY)
        return user is not None and User.objects.filter(pk=user, is_staff=True).exists()
    except DatabaseError:
        return False
    finally:
        connection.close()


class _Channel(HTTPChannel):  # type: ignore[misc]
    parser_class = _Parser


def listen(host: str, port: int) -> Any:
    behind: dict[str, Any] = {"url_scheme": "https" if settings.BEHIND_TLS else "http"}
    if settings.TRUSTED_PROXY:
        behind |= {
            "trusted_proxy": settings.TRUSTED_PROXY,
            "trusted_proxy_headers": "x-forwarded-for",
        }
    if not 0 <= port < 2**16:
        raise SizetrackError(f"{port} is not a port.")
    listeners: dict[int, Any] = {}
    try:
        server = create_server(
            get_wsgi_application(),
            map=listeners,
            host=host,
            port=port,
            threads=MOST_WAITING + _LIGHT_THREADS,
            ident="sizetrack",
            max_request_body_size=settings.MAX_UPLOAD + 2**20,
            **behind,
        )
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise SizetrackError(
            f"Cannot listen on {host} port {port}: {reason}. Try another --port."
        ) from error
    for listener in listeners.values():
        listener.channel_class = _Channel
    import_module(settings.ROOT_URLCONF)
    gc.freeze()  # each full collection would walk all that was imported, for 80 ms
    gc.set_threshold(20_000)
    sys.setswitchinterval(_SWITCH_SECONDS)
    return server
