from argparse import ArgumentParser, Namespace
from pathlib import Path

from ingest.management.base import ServiceCommand
from ingest.storage.transfer import export_all


class Command(ServiceCommand):
    help = "Write everything to one file, secrets included."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path, help="such as sizetrack.jsonl.gz")

    def run(self, options: Namespace) -> None:
        self.say(f"Exported {export_all(options.file):,} rows to {options.file}.")
