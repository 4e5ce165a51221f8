import signal
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress import create_server

from frontend.pages.accounts import set_up_path
from ingest.intake.demo import add_demo
from ingest.management.base import ServiceCommand
from ingest.runners.embedded import Embedded
from sizetrack.errors import SizetrackError

_THREADS = 8


class Command(ServiceCommand):
    help = "Serve the dashboard and the API. Without CELERY_BROKER_URL it also does the work."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default: 8000")
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
        parser.add_argument("--demo", action="store_true", help="track nine real CuPy wheels")

    def run(self, options: Namespace) -> None:
        server = _listen(options.host, options.port)
        port = getattr(server, "effective_port", options.port)
        host = "127.0.0.1" if options.host in ("0.0.0.0", "::") else options.host
        settings.BASE_URL = (
            settings.BASE_URL or f"http://{f'[{host}]' if ':' in host else host}:{port}"
        )
        settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, host]
        if options.demo:
            add_demo()
        self.say(f"sizetrack is at {settings.BASE_URL}/ and keeps its files in {settings.HOME}")
        if path := set_up_path():
            self.say(f"To change anything there, first create your user: {settings.BASE_URL}{path}")
        self.stdout.flush()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with nullcontext() if settings.CELERY_BROKER_URL else Embedded():
            server.run()  # returns on Ctrl-C


def _listen(host: str, port: int) -> Any:
    behind: dict[str, Any] = {"url_scheme": "https" if settings.BEHIND_TLS else "http"}
    if settings.TRUSTED_PROXY:
        behind |= {
            "trusted_proxy": settings.TRUSTED_PROXY,
            "trusted_proxy_headers": "x-forwarded-for",
        }
    if not 0 <= port < 2**16:
        raise SizetrackError(f"{port} is not a port.")
    try:
        return create_server(
            get_wsgi_application(),
            host=host,
            port=port,
            threads=_THREADS,
            ident="sizetrack",
            max_request_body_size=settings.MAX_UPLOAD + 2**20,
            **behind,
        )
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise SizetrackError(
            f"Cannot listen on {host} port {port}: {reason}. Try another --port."
        ) from error
