"""The web server: waitress, with a thread left for light requests, and no upload from strangers."""

import gc
import sys
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress import create_server
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from frontend.crowding import MOST_WAITING
from sizetrack.errors import SizetrackError

_LIGHT_THREADS = 8
_LARGEST_ANONYMOUS_BODY = 2**16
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
        is_large = self.chunked or self.content_length > _LARGEST_ANONYMOUS_BODY
        cookies = headers.get("COOKIE", "")
        is_known = headers.get("AUTHORIZATION") or f"{settings.SESSION_COOKIE_NAME}=" in cookies
        if is_large and not is_known:  # Django refuses it just the same without its body
            self.is_refused, self.body_rcv, self.expect_continue = True, None, False
            self.chunked, self.content_length = False, 0
            headers.update(CONTENT_LENGTH="0", CONNECTION="close")
            self.connection_close = True

    def received(self, data: bytes) -> int:
        consumed: int = super().received(data)
        return len(data) if self.is_refused else consumed  # the body is not a next request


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
