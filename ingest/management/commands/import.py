from argparse import ArgumentParser, Namespace
from pathlib import Path

from ingest.management.base import ServiceCommand
from ingest.storage.transfer import import_all


class Command(ServiceCommand):
    help = "Read an export into an empty database of either kind."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path, help="written by `sizetrack export`")

    def run(self, options: Namespace) -> None:
        self.say(f"Imported {import_all(options.file):,} rows from {options.file}.")
