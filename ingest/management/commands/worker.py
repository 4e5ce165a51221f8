import os
import socket
from argparse import ArgumentParser, Namespace

from ingest.management.base import CeleryCommand
from sizetrack.errors import SizetrackError


class Command(CeleryCommand):
    help = "Run a Celery worker. Give `measure` workers of their own, so that alerts never wait."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--queues", default="celery,measure", help="celery (polls and alerts), measure or both"
        )
        parser.add_argument("--concurrency", type=int, default=2, help="processes (default: 2)")
        parser.add_argument("--ping", action="store_true", help="ask whether one runs on this host")

    def run(self, options: Namespace) -> None:
        if options.ping:
            replies = self.celery().control.ping(timeout=3) or []
            if not any(
                name.endswith(f"@{socket.gethostname()}") for reply in replies for name in reply
            ):
                raise SizetrackError("No worker on this host answers.")
            return
        self.start(
            "worker",
            *("--queues", options.queues, "--concurrency", str(options.concurrency)),
            *("--hostname", f"{options.queues.replace(',', '-')}-{os.getpid()}@%h"),
            *("--without-gossip", "--without-mingle"),
        )
