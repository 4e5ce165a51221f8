from argparse import ArgumentParser, Namespace
from pathlib import Path

from ingest.management.base import ServiceCommand
from ingest.storage.transfer import import_all


class Command(ServiceCommand):
    help = "Read an export into an empty database of either kind."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path, help="written by `sizetrack export`")

    def run(self, options: Namespace) -> None:
        rows, to_set = import_all(options.file)
        self.say(f"Imported {rows:,} rows from {options.file}.")
        if to_set:
            self.say("It held no secrets. These must be set again:")
        for step in to_set:
            self.say(f"  {step}")
