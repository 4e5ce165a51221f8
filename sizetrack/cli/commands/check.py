"""`sizetrack check`: the gate, with no server."""

from argparse import ArgumentParser, Namespace

from sizetrack.cli.checking import Checker
from sizetrack.cli.checks import FileVerdict
from sizetrack.cli.options import FILE, add_as_of, add_inputs, add_output
from sizetrack.errors import UnreadableError
from sizetrack.model.verdicts import worst
from sizetrack.render.blocks import Bullet
from sizetrack.render.comparisons import BRIEF, FOLDED
from sizetrack.render.output import print_blocks, print_json
from sizetrack.render.progress import notify
from sizetrack.render.verdicts import verdict_blocks
from sizetrack.text import clean


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help=FILE)
    for size in ("download", "installed", "binary", "footprint"):
        parser.add_argument(f"--max-{size}", metavar="SIZE", help="850MB, 1.5GiB or a named limit")
    parser.add_argument(
        "--require-arch", metavar="ARCH", action="append", default=[], help="such as sm_80"
    )
    parser.add_argument("--baseline", metavar="OLD", help="the build to compare with")
    text = "2%% or 50MB, for both sizes (default: as the rules of a new project)"
    parser.add_argument("--max-growth", metavar="GROWTH", help=text)
    text = "the baseline has it, and its loss is meant"
    parser.add_argument("--allow-loss", metavar="ARCH", action="append", default=[], help=text)
    parser.add_argument(
        "--with-dependencies", action="store_true", help="sizes and growth are of the whole install"
    )
    add_as_of(parser, "default: today")
    add_output(parser, markdown=True)
    add_inputs(parser)


def run(options: Namespace) -> int:
    checker, verdicts, errors = Checker(options), [], []
    for name in options.files:
        try:
            verdicts.append(checker.check(name))
        except UnreadableError as error:
            errors.append(clean(str(error)))
            notify(errors[-1])
        else:
            if not options.json:
                _show(verdicts[-1], options.markdown)
    outcome = worst([*(each.outcome for each in verdicts), "unjudged" if errors else "passed"])
    passed = outcome == "passed"
    if options.json:
        print_json({"passed": passed, "outcome": outcome, "results": verdicts, "errors": errors})
    return 2 if errors else 0 if passed else 1


def _show(verdict: FileVerdict, as_markdown: bool) -> None:
    results = [Bullet(check.text, "pass" if check.passed else "fail") for check in verdict.checks]
    answer = verdict.filename, verdict.outcome, results, verdict.unknowns
    depth = FOLDED if as_markdown else BRIEF
    print_blocks(verdict_blocks(*answer, verdict.comparison, depth, verdict.plan), as_markdown)
