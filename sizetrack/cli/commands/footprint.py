"""`sizetrack footprint`: all that an install brings."""

from argparse import ArgumentParser, Namespace

from sizetrack.cli.footprints import footprints_of
from sizetrack.cli.inputs import Inputs
from sizetrack.cli.options import (
    add_as_of,
    add_inputs,
    add_output,
)
from sizetrack.render.footprints import footprint_blocks
from sizetrack.render.output import print_blocks, print_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE_OR_REQUIREMENT", help="as torch[opt]==2.0.0")
    add_as_of(parser, "default: today")
    add_output(parser)
    add_inputs(parser)


def run(options: Namespace) -> int:
    inputs = Inputs(options)
    (found,) = footprints_of(inputs, inputs.locate(options.file))
    if options.json:
        print_json(found)
    else:
        print_blocks(footprint_blocks(found))
    return 0
