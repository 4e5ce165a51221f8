from argparse import ArgumentParser, Namespace
from pathlib import Path

from ingest.management.base import ServiceCommand
from ingest.storage.transfer import export_all
from sizetrack.errors import SizetrackError


class Command(ServiceCommand):
    help = "Write everything to one file, secrets included."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path, help="such as sizetrack.jsonl.gz")
        parser.add_argument("--force", action="store_true", help="replace the file if it exists")

    def run(self, options: Namespace) -> None:
        if options.file.exists() and not options.force:
            raise SizetrackError(f"{options.file} exists; add --force to replace it.")
        self.say(f"Exported {export_all(options.file):,} rows to {options.file}.")
