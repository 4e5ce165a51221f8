"""`sizetrack push`: measure here, and let a server store and judge the report."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from msgspec.structs import replace

from sizetrack.cli.inputs import Inputs, refuse_bare_name
from sizetrack.cli.options import (
    FILE,
    add_inputs,
    add_output,
    add_wait,
)
from sizetrack.cli.server import Server
from sizetrack.render.comparisons import BRIEF
from sizetrack.render.output import print_blocks, print_json, print_plain
from sizetrack.render.progress import notify
from sizetrack.render.verdicts import pushed_blocks


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help=FILE)
    parser.add_argument("--server", metavar="URL", required=True, help="where sizetrack serves")
    parser.add_argument("--project", required=True, help="the project that the build belongs to")
    parser.add_argument("--token", help="an API token; better set SIZETRACK_TOKEN")
    parser.add_argument("--commit", metavar="HASH", type=_commit, help="that it was built from")
    parser.add_argument("--variant", default="", help="when the file does not say, as cu126")
    parser.add_argument(
        "--candidate", action="store_true", help="judge it, and keep it out of history"
    )
    parser.add_argument(
        "--require-baseline", action="store_true", help="fail even a project's very first build"
    )
    add_wait(parser)
    add_output(parser, markdown=True)
    add_inputs(parser)


def run(options: Namespace) -> int:
    for name in options.files:
        refuse_bare_name(name)
    server = Server(options)
    # Asking also fails early on a wrong address, token or project.
    inputs = Inputs(options, server.signatures(), trials=True)
    failed = False
    for name in options.files:
        report = inputs.read(name)
        if options.commit:
            report = replace(report, facts=replace(report.facts, commit=options.commit))
        answer = server.push(report, options.variant, options.candidate)
        verdict = answer.verdict
        if options.json:
            print_json(answer)
        elif options.markdown:
            print_plain(verdict.markdown.encode())
        else:
            stored = "stored as" if answer.created else "already known as"
            kind = "candidate" if options.candidate else "build"
            subject = f"{report.filename}: {stored} {kind} {answer.build['id']}"
            print_blocks(pushed_blocks(subject, verdict, BRIEF))
        if options.require_baseline and verdict.baseline is None:
            notify(verdict.summary)
            failed = True
        if not (options.candidate or verdict.passed):
            notify("It is no candidate but history by now, so that does not fail this command.")
        failed |= options.candidate and not verdict.passed
    return int(failed)


def _commit(text: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{7,40}", commit := text.strip().lower()):
        raise ArgumentTypeError(f"{text!r} is not a commit's hash")
    return commit
