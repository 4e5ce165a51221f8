import os
from argparse import ArgumentParser, Namespace

from ingest.management.base import CeleryCommand


class Command(CeleryCommand):
    help = "Run a Celery worker. Give `measure` workers of their own, so that alerts never wait."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--queues", default="celery,measure", help="celery (polls and alerts), measure or both"
        )
        parser.add_argument("--concurrency", type=int, default=2, help="processes (default: 2)")

    def run(self, options: Namespace) -> None:
        self.celery(
            "worker",
            *("--queues", options.queues, "--concurrency", str(options.concurrency)),
            *("--hostname", f"{options.queues.replace(',', '-')}-{os.getpid()}@%h"),
            *("--without-gossip", "--without-mingle"),
        )
