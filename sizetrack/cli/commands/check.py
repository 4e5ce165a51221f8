"""`sizetrack check`: the gate, with no server."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sizetrack.cli.budgeting import Checks
from sizetrack.cli.checks import FileVerdict
from sizetrack.cli.options import FILE, add_as_of, add_inputs, add_output
from sizetrack.errors import FetchError, UnreadableError
from sizetrack.model.verdicts import worst
from sizetrack.render.blocks import Block, Bullet, Paragraph
from sizetrack.render.comparisons import BRIEF, FOLDED, Depth
from sizetrack.render.output import print_blocks, print_json
from sizetrack.render.progress import notify
from sizetrack.render.verdicts import verdict_blocks
from sizetrack.render.wheelhouses import Answer, wheelhouse_blocks
from sizetrack.text import clean
from sizetrack.watch.budgets import LIMITED


def add_arguments(parser: ArgumentParser) -> None:
    text = f"a folder of wheels (default: wheelhouse/ or dist/); or {FILE}"
    parser.add_argument("files", metavar="FILE", nargs="*", help=text)
    text = "has [tool.sizetrack], whose keys are these flags (default: pyproject.toml)"
    parser.add_argument("--config", metavar="FILE", type=Path, help=text)
    for size in LIMITED:
        parser.add_argument(f"--max-{size}", metavar="SIZE", help="850MB, 1.5GiB or a named limit")
    parser.add_argument(
        "--require-arch", metavar="ARCH", action="append", default=[], help="such as sm_80"
    )
    text = "the build to compare with, or a folder of wheels"
    parser.add_argument("--baseline", metavar="OLD", help=text)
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
    checks, verdicts, errors = Checks(options), [], {}
    for name in checks.files:
        try:
            verdicts.append(checks.check(name))
        except (UnreadableError, FetchError) as error:
            errors[name] = clean(str(error))
            notify(errors[name])
    outcome = worst([*(each.outcome for each in verdicts), "unjudged" if errors else "passed"])
    passed = outcome == "passed"
    if options.json:
        unread = list(errors.values())
        answer = {"passed": passed, "outcome": outcome, "results": verdicts}
        print_json(answer | {"errors": unread, "notes": checks.notes})
    elif options.markdown or len(checks.files) > 1:
        answers = [_answer(each, is_alone=len(checks.files) == 1) for each in verdicts]
        answers += [Answer(Path(name).name, "unjudged", [why]) for name, why in errors.items()]
        print_blocks(wheelhouse_blocks(answers, options.markdown, checks.notes), options.markdown)
    elif verdicts:
        print_blocks([*_in_full(verdicts[0], BRIEF), *map(Paragraph, checks.notes)])
    return 2 if errors else 0 if passed else 1


def _answer(verdict: FileVerdict, is_alone: bool) -> Answer:
    failures = [check.text for check in verdict.checks if not check.passed]
    details = _in_full(verdict, FOLDED) if is_alone else []
    if not (is_alone or verdict.passed):
        results = [Bullet(text, "fail") for text in failures]
        details = verdict_blocks(verdict.filename, verdict.outcome, results, verdict.unknowns)
        details += [Paragraph(verdict.comparison.summary)] if verdict.comparison else []
        details += [Paragraph(f"What would shrink it most: {r.text}") for r in verdict.advice[:1]]
    sizes = verdict.sizes, verdict.baseline_sizes
    reasons = [*failures, *verdict.unknowns]
    return Answer(verdict.filename, verdict.outcome, reasons, *sizes, verdict.comparison, details)


def _in_full(verdict: FileVerdict, depth: Depth) -> list[Block]:
    results = [Bullet(check.text, "pass" if check.passed else "fail") for check in verdict.checks]
    if verdict.baseline:
        results.append(Bullet(f"Its baseline is {verdict.baseline}."))
    answer = verdict.filename, verdict.outcome, results, verdict.unknowns
    return verdict_blocks(*answer, verdict.comparison, depth, verdict.plan)
