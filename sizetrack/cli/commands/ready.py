"""`sizetrack ready`: whether a version may ship, by a server or by the database here."""

from argparse import ArgumentParser, Namespace

from sizetrack.cli.options import add_output, add_wait
from sizetrack.cli.server import Server
from sizetrack.cli.service import run_service_command
from sizetrack.render.output import print_blocks, print_json
from sizetrack.render.verdicts import readiness_blocks


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("project", metavar="PROJECT")
    parser.add_argument("release", metavar="VERSION")
    parser.add_argument("--server", metavar="URL", help="ask this server, not the local database")
    parser.add_argument("--token", help="if the server needs one; better set SIZETRACK_TOKEN")
    parser.add_argument(
        "--variant", action="append", default=[], help="must be there; default: as the last version"
    )
    parser.add_argument("--package", default="", help="only this package")
    add_wait(parser)
    add_output(parser, markdown=True)


def run(options: Namespace) -> int:
    if options.server is None:
        flags = [f"--{name}" for name in ("json", "markdown") if getattr(options, name)]
        flags += [f"--package={options.package}", *(f"--variant={v}" for v in options.variant)]
        return run_service_command(["ready", *flags, "--", options.project, options.release])
    answer = Server(options).readiness(options.release, options.variant, options.package)
    if options.json:
        print_json(answer)
    else:
        print_blocks(readiness_blocks(answer), options.markdown)
    return 0 if answer.passed else 1
