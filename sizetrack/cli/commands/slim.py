"""`sizetrack slim`: the same build, with the code for only some GPUs."""

import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sizetrack.cli.fetching import fetch_all
from sizetrack.cli.inputs import Inputs
from sizetrack.cli.options import add_index, add_output
from sizetrack.errors import SizetrackError
from sizetrack.render.output import print_blocks, print_json
from sizetrack.render.progress import ProgressBar
from sizetrack.render.slimmed import slimmed_blocks
from sizetrack.slimming.run import read_keeping, slim


def add_arguments(parser: ArgumentParser) -> None:
    text = "a wheel, zip, library, folder or environment; a wheel's URL; or NAME==VERSION"
    parser.add_argument("files", metavar="FILE", nargs="+", help=text)
    text = "9.0, Ampere, or a list such as '8.0;9.0+PTX'"
    parser.add_argument("--keep-arch", metavar="ARCH", action="append", required=True, help=text)
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--output", metavar="FOLDER", help="write the results there")
    where.add_argument("--in-place", action="store_true", help="replace the input")
    where.add_argument("--dry-run", action="store_true", help="only say what would be saved")
    text = "also every wheel that it needs, for `pip install --no-index -f FOLDER`"
    parser.add_argument("--with-dependencies", action="store_true", help=text)
    add_output(parser)
    add_index(parser)
    parser.set_defaults(signatures=None)


def run(options: Namespace) -> int:
    read_keeping(options.keep_arch)  # before any download
    for name in options.files if options.in_place else ():
        if options.with_dependencies or not Path(name).exists():
            raise SizetrackError(
                f"--in-place is for files that are here, and {name} needs --output."
            )
    inputs = Inputs(options)
    with tempfile.TemporaryDirectory(prefix="sizetrack-") as folder:
        given = inputs.locate(*options.files)
        paths = fetch_all(inputs, given, options.with_dependencies, Path(folder))
        with ProgressBar() as bar:
            slimmed = slim(
                paths,
                options.keep_arch,
                output=options.output,
                in_place=options.in_place,
                dry_run=options.dry_run,
                progress=lambda share: bar.update("Slimming", share),
            )
    if options.json:
        print_json(slimmed)
    else:
        print_blocks(slimmed_blocks(slimmed))
    return 0
