from argparse import ArgumentParser, Namespace

from ingest.management.base import ServiceCommand
from ingest.storage import retention
from sizetrack.text import count_of


class Command(ServiceCommand):
    help = "Apply the policy for keeping detail now. The workers do so every hour."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="only count")

    def run(self, options: Namespace) -> None:
        self.say(retention.policy())
        count = len(retention.thinnable()) if options.dry_run else retention.thin()
        self.say(
            f"{count_of(count, 'build')} {'would lose' if options.dry_run else 'lost'} detail."
        )
