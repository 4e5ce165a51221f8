"""`sizetrack measure`: one build."""

from argparse import ArgumentParser, Namespace

from sizetrack.cli.inputs import Inputs
from sizetrack.cli.options import FILE, add_inputs, add_output
from sizetrack.render.output import print_blocks, print_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=FILE)
    parser.add_argument("--binary", metavar="NAME", help="show this binary's tables, with detail")
    add_output(parser)
    add_inputs(parser)


def run(options: Namespace) -> int:
    report = Inputs(options, trials=options.json).read(options.file)
    if options.json:
        print_json(report)
    else:
        from sizetrack.render.reports import report_blocks  # start-up counts, and JSON needs none

        print_blocks(report_blocks(report, options.binary))
    return 0
