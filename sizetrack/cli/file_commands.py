"""The commands that need no server. Each imports only what it uses, to start quickly."""

import os
import sys
from argparse import Namespace

import msgspec

from sizetrack.cli.inputs import Inputs, refuse_bare_name
from sizetrack.cli.progress import notify
from sizetrack.errors import SizetrackError, UnreadableError
from sizetrack.sizes import format_size
from sizetrack.text import clean


def measure(options: Namespace) -> int:
    (report,) = Inputs(options, trials=options.json).reports(options.file)
    if options.json:
        return _print_json(report)
    from sizetrack.cli.report_view import show_report

    show_report(report, options.binary)
    return 0


def diff(options: Namespace) -> int:
    from sizetrack.cli.diffing import compare_inputs
    from sizetrack.explain.markdown import to_markdown

    comparison = compare_inputs(options)
    if options.json:
        return _print_json(comparison)
    if options.markdown:
        return _print(to_markdown(comparison).encode())
    from sizetrack.cli.comparison_view import show_comparison

    show_comparison(comparison, options.all)
    if options.html:
        from sizetrack.cli.html.comparisons import write_comparison

        write_comparison(options.html, comparison)
    return 0


def history(options: Namespace) -> int:
    from sizetrack.cli.histories import take_history
    from sizetrack.cli.history_view import history_to_csv, show_history
    from sizetrack.cli.html.histories import write_history

    found = take_history(options)
    if options.json:
        _print_json(found)
    elif options.csv:
        notify(found.followed)
        _print(history_to_csv(found).encode())
    else:
        show_history(found, options.all)
    if options.html:
        write_history(options.html, found)
    for reason in found.unread:
        notify(f"left out: {reason}")
    return int(bool(found.unread))


def footprint(options: Namespace) -> int:
    from sizetrack.cli.footprints import footprints_of, show_footprint

    inputs = Inputs(options)
    (found,) = footprints_of(inputs, inputs.locate(options.file))
    if options.json:
        return _print_json(found)
    show_footprint(found)
    return 0


def advise(options: Namespace) -> int:
    from sizetrack.archs import parse_archs
    from sizetrack.cli.advice_view import show_advice
    from sizetrack.explain.advice.advise import advise, read_target
    from sizetrack.explain.advice.markdown import advice_to_markdown

    # Before the long work, so that a slip is told at once.
    parse_archs(options.drop_arch + options.keep_arch)
    target = None
    if options.target is not None:
        target = read_target(options.target, options.size, options.binary)
    elif options.binary or options.keep_arch:
        raise SizetrackError("--binary and --keep-arch are for a plan: give --target too.")
    shows_remedies = options.json or target is not None or not options.drop_arch
    (report,) = Inputs(options, trials=shows_remedies).reports(options.file)
    advice = advise(
        report,
        options.drop_arch,
        size=options.size,
        target=target,
        binary=options.binary,
        keep_archs=options.keep_arch,
    )
    if options.json:
        return _print_json(advice)
    if options.markdown:
        return _print(advice_to_markdown(advice).encode())
    show_advice(advice)
    return 0


def check(options: Namespace) -> int:
    from sizetrack.cli.check_view import show_verdict, verdict_to_markdown
    from sizetrack.cli.checking import Checker
    from sizetrack.gate.outcome import worst

    checker = Checker(options)
    verdicts, errors = [], []
    for name in options.files:
        try:
            verdicts.append(checker.check(name))
        except UnreadableError as error:
            errors.append(clean(str(error)))
            notify(errors[-1])
            continue
        if options.markdown:
            _print(verdict_to_markdown(verdicts[-1]).encode())
        elif not options.json:
            show_verdict(verdicts[-1])
    outcome = worst([*(each.outcome for each in verdicts), "unjudged" if errors else "passed"])
    passed = outcome == "passed"
    if options.json:
        _print_json({"passed": passed, "outcome": outcome, "results": verdicts, "errors": errors})
    return 2 if errors else 0 if passed else 1


def push(options: Namespace) -> int:
    from sizetrack.cli.server import Server
    from sizetrack.cli.verdict_view import describe_push

    for name in options.files:
        refuse_bare_name(name)
    server = Server(options.server, _token(options), options.project, options.wait)
    # Asking also fails early on a wrong address, token or project.
    inputs = Inputs(options, server.signatures(), trials=True)
    failed = False
    for name in options.files:
        (report,) = inputs.reports(name)
        if options.commit:
            facts = msgspec.structs.replace(report.facts, commit=options.commit)
            report = msgspec.structs.replace(report, facts=facts)
        answer = server.push(report, options.variant, options.candidate)
        verdict = answer["verdict"]
        if options.json:
            _print_json(answer)
        else:
            _print((verdict["markdown"] if options.markdown else describe_push(answer)).encode())
        if options.require_baseline and verdict["baseline"] is None:
            notify(verdict["summary"])
            failed = True
        failed |= options.candidate and not verdict["passed"]
    return int(failed)


def ready(options: Namespace) -> int:
    """With `--server`. Without it, this is a service command."""
    from sizetrack.cli.server import Server
    from sizetrack.cli.verdict_view import describe_readiness

    server = Server(options.server, _token(options), options.project, options.wait)
    answer = server.readiness(options.release, options.variant, options.package)
    _print(describe_readiness(answer, options.json, options.markdown).encode())
    return 0 if answer["passed"] else 1


def cache(options: Namespace) -> int:
    from sizetrack import cache

    if options.clear:
        cache.trim(0)
    used, limit = format_size(cache.used_bytes()), format_size(cache.limit())
    print(f"{cache.folder()} holds {used} of at most {limit}.")
    return 0


def _token(options: Namespace) -> str:
    return str(options.token or os.environ.get("SIZETRACK_TOKEN", "")).strip()


def _print_json(document: object) -> int:
    return _print(msgspec.json.encode(document) + b"\n")


def _print(data: bytes) -> int:
    sys.stdout.buffer.write(data)
    return 0
