from argparse import ArgumentParser, Namespace
from pathlib import Path

from ingest.management.base import ServiceCommand
from ingest.storage.transfer import export_all
from sizetrack.errors import SizetrackError


class Command(ServiceCommand):
    help = "Write everything to one file, by default with its secrets."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path, help="such as sizetrack.jsonl.gz")
        parser.add_argument("--force", action="store_true", help="replace the file if it exists")
        parser.add_argument(
            "--no-secrets",
            action="store_true",
            help="leave out users, tokens, webhooks, and credentials in addresses",
        )

    def run(self, options: Namespace) -> None:
        if options.file.exists() and not options.force:
            raise SizetrackError(f"{options.file} exists; add --force to replace it.")
        rows = export_all(options.file, secrets=not options.no_secrets)
        self.say(f"Exported {rows:,} rows to {options.file}.")
