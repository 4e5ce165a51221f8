import sys
from argparse import ArgumentParser, Namespace

from ingest.management.base import ServiceCommand, find_project, shown_progress
from ingest.runners import foreground
from sizetrack.render.output import print_blocks, print_json
from sizetrack.render.verdicts import readiness_blocks


class Command(ServiceCommand):
    help = "What `sizetrack ready` does without --server. Its help describes the options."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("release")
        parser.add_argument("--variant", action="append", default=[])
        parser.add_argument("--package", default="")
        parser.add_argument("--json", action="store_true")
        parser.add_argument("--markdown", action="store_true")

    def run(self, options: Namespace) -> None:
        project = find_project(options.project)
        asked = options.release, options.variant, options.package
        with shown_progress() as watch:
            answer = foreground.ready(project, *asked, watch=watch)
        if options.json:
            print_json(answer)
        else:
            print_blocks(readiness_blocks(answer), options.markdown)
        if not answer.passed:
            sys.exit(1)
