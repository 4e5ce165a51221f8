from argparse import ArgumentParser, Namespace
from pathlib import Path

from ingest.management.base import ServiceCommand
from ingest.storage.transfer import export_all
from sizetrack.errors import SizetrackError
from sizetrack.text import count_of


class Command(ServiceCommand):
    help = "Write everything to one file, except Slack addresses, passwords and other secrets."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path, help="such as sizetrack.jsonl.gz")
        parser.add_argument("--force", action="store_true", help="replace the file if it exists")
        keeps = parser.add_mutually_exclusive_group()
        keeps.add_argument(
            "--with-secrets", action="store_true", help="a full backup: keep the secrets, in clear"
        )
        keeps.add_argument(
            "--no-secrets", action="store_true", help="to share it: leave out users and tokens too"
        )

    def run(self, options: Namespace) -> None:
        if options.file.exists() and not options.force:
            raise SizetrackError(f"{options.file} exists; add --force to replace it.")
        if options.with_secrets:
            rows, _ = export_all(options.file, "secrets")
            self.say(f"Exported {rows:,} rows to {options.file}. It holds all secrets in clear.")
            return
        rows, to_set = export_all(options.file, "nothing" if options.no_secrets else "accounts")
        self.say(f"Exported {rows:,} rows to {options.file}.")
        if to_set:
            self.say(f"It leaves out {count_of(len(to_set), 'secret')}; --with-secrets keeps them.")
