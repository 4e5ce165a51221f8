import sys
from argparse import ArgumentParser, Namespace

import msgspec

from ingest.management.base import ServiceCommand, find_project, shown_progress
from ingest.runners import foreground
from sizetrack.cli.arguments import READY, add_ready_arguments
from sizetrack.cli.verdict_view import describe_readiness


class Command(ServiceCommand):
    help = READY

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_ready_arguments(parser)

    def run(self, options: Namespace) -> None:
        project = find_project(options.project)
        asked = options.release, options.variant, options.package
        with shown_progress() as watch:
            answer = foreground.ready(project, *asked, watch=watch)
        text = describe_readiness(msgspec.to_builtins(answer), options.json, options.markdown)
        self.stdout.write(text, ending="")
        if not answer.passed:
            sys.exit(1)
