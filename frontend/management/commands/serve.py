import signal
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext

from django.conf import settings

from frontend.pages.accounts import set_up_path
from frontend.server import listen
from ingest.intake.demo import add_demo
from ingest.management.base import ServiceCommand
from ingest.runners.embedded import Embedded
from sizetrack.remote.net.addresses import is_loopback


class Command(ServiceCommand):
    help = "Serve the dashboard and the API. Without CELERY_BROKER_URL it also does the work."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default: 8000")
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
        parser.add_argument("--demo", action="store_true", help="track nine real CuPy wheels")

    def run(self, options: Namespace) -> None:
        settings.IS_EXPOSED |= not is_loopback(options.host)
        server = listen(options.host, options.port)
        port = getattr(server, "effective_port", options.port)
        host = "127.0.0.1" if options.host in ("0.0.0.0", "::") else options.host
        settings.BASE_URL = (
            settings.BASE_URL or f"http://{f'[{host}]' if ':' in host else host}:{port}"
        )
        settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, host]
        demo = add_demo() if options.demo else None
        self.say(f"sizetrack is at {settings.BASE_URL}/ and keeps its files in {settings.HOME}")
        if demo:
            self.say(f"The demo's chart is at {settings.BASE_URL}/projects/{demo.name}/")
        if settings.IS_EXPOSED and settings.REQUIRE_LOGIN is None:
            self.say("Reading needs a sign-in. SIZETRACK_REQUIRE_LOGIN=0 makes the site public.")
        if path := set_up_path():
            self.say(f"To change anything there, first create your user: {settings.BASE_URL}{path}")
        self.stdout.flush()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with nullcontext() if settings.CELERY_BROKER_URL else Embedded():
            server.run()  # returns on Ctrl-C
