"""`sizetrack advise`: what would shrink a build."""

from argparse import ArgumentParser, Namespace

from sizetrack.advice.advise import advise, check_question, read_target
from sizetrack.cli.inputs import Inputs
from sizetrack.cli.options import FILE, add_inputs, add_output
from sizetrack.model.archs import parse_archs
from sizetrack.render.advice import advice_blocks
from sizetrack.render.output import print_blocks, print_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=FILE)
    parser.add_argument(
        "--drop-arch", metavar="ARCH", action="append", default=[], help="show the build without it"
    )
    parser.add_argument("--target", metavar="SIZE", help="plan for 850MB, or for a named limit")
    parser.add_argument("--binary", metavar="NAME", default="", help="the target is for this one")
    parser.add_argument(
        "--keep-arch",
        metavar="ARCH",
        action="append",
        default=[],
        help="show the build for only these; with --target, the plan spares them",
    )
    parser.add_argument(
        "--size", choices=["installed", "download"], help="rank by, and plan for, this size"
    )
    parser.add_argument(
        "--all", action="store_true", help="also remedies under 1%%, and limits that do not apply"
    )
    add_output(parser, markdown=True)
    add_inputs(parser)


def run(options: Namespace) -> int:
    # Before the long work, so that a slip is told at once.
    parse_archs(options.drop_arch + options.keep_arch)
    target = None
    if options.target is not None:
        target = read_target(options.target, options.size, options.binary)
    check_question(bool(target), options.binary, options.drop_arch, options.keep_arch)
    is_what_if = target is None and (options.drop_arch or options.keep_arch)
    shows_remedies = options.json or not is_what_if
    report = Inputs(options, trials=shows_remedies).read(options.file)
    advice = advise(
        report,
        options.drop_arch,
        size=options.size,
        target=target,
        binary=options.binary,
        keep_archs=options.keep_arch,
    )
    if options.json:
        print_json(advice)
    else:
        print_blocks(advice_blocks(advice, options.all), options.markdown)
    return 0
