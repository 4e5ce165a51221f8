"""The commands that need no server. Each imports only what it uses, to start quickly."""

import os
import sys
from argparse import Namespace

import msgspec

from sizetrack.cli.inputs import read_report, read_signatures
from sizetrack.errors import SizetrackError, UnreadableError
from sizetrack.sizes import missing_unit, parse_growth
from sizetrack.text import clean


def measure(options: Namespace) -> int:
    report = read_report(options.file, read_signatures(options.signatures))
    if options.json:
        return _print_json(report)
    from sizetrack.cli.report_view import show_report

    show_report(report, options.binary)
    return 0


def diff(options: Namespace) -> int:
    from sizetrack.explain.compare import compare
    from sizetrack.explain.markdown import to_markdown

    signatures = read_signatures(options.signatures)
    old, new = (read_report(name, signatures) for name in (options.old, options.new))
    comparison = compare(
        old, new, binary=options.binary, size=options.size, repository=options.repository
    )
    if options.json:
        return _print_json(comparison)
    if options.markdown:
        return _print(to_markdown(comparison).encode())
    from sizetrack.cli.comparison_view import show_comparison

    show_comparison(comparison, options.all)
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
        _warn_of_units(options.target)
    elif options.binary or options.keep_arch:
        raise SizetrackError("--binary and --keep-arch are for a plan: give --target too.")
    shows_remedies = options.json or target is not None or not options.drop_arch
    report = read_report(options.file, read_signatures(options.signatures), trials=shows_remedies)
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
    from sizetrack.archs import parse_archs
    from sizetrack.cli.advice_view import show_verdict
    from sizetrack.cli.checking import check, verdict_to_markdown
    from sizetrack.gate import Gate
    from sizetrack.limits import parse_limit
    from sizetrack.quantities import Quantity
    from sizetrack.watch.events import Settings
    from sizetrack.watch.points import Gauge

    quantities: tuple[Quantity, ...] = ("download", "installed", "binary")
    typed = {quantity: getattr(options, f"max_{quantity}") for quantity in quantities}
    ceilings = tuple(parse_limit(text, key) for key, text in typed.items() if text is not None)
    _warn_of_units(*typed.values())
    archs = tuple(parse_archs(options.require_arch))
    growth = None if options.max_growth is None else parse_growth(options.max_growth)
    if growth and not options.baseline:
        raise SizetrackError("--max-growth needs --baseline, the build to compare with.")
    if not (ceilings or archs or growth):
        raise SizetrackError(
            "There is nothing to check: give --max-download, --max-installed, --max-binary, "
            "--require-arch, or --baseline with --max-growth."
        )
    signatures = read_signatures(options.signatures)
    baseline = read_report(options.baseline, signatures) if options.baseline else None
    rules = [
        Settings(number, "ceiling", Gauge(limit.applies_to), limit=limit)
        for number, limit in enumerate(ceilings)
    ]
    gate = Gate(rules, archs, growth)

    verdicts, errors = [], []
    for name in options.files:
        try:
            verdicts.append(check(read_report(name, signatures), gate, baseline))
        except UnreadableError as error:
            errors.append(clean(str(error)))
            print(f"sizetrack: {errors[-1]}", file=sys.stderr)
            continue
        if options.markdown:
            _print(verdict_to_markdown(verdicts[-1]).encode())
        elif not options.json:
            show_verdict(verdicts[-1])
    passed = not errors and all(verdict.passed for verdict in verdicts)
    if options.json:
        _print_json({"passed": passed, "results": verdicts, "errors": errors})
    return 2 if errors else 0 if passed else 1


def push(options: Namespace) -> int:
    from sizetrack.cli.server import Server
    from sizetrack.cli.verdict_view import describe_push

    server = Server(options.server, _token(options), options.project)
    signatures = server.signatures()  # also fails early on a wrong address, token or project
    signatures = read_signatures(options.signatures) or signatures
    failed = False
    for name in options.files:
        report = read_report(name, signatures)
        answer = server.push(report, options.variant, options.candidate)
        verdict = answer["verdict"]
        if options.json:
            _print_json(answer)
        else:
            _print((verdict["markdown"] if options.markdown else describe_push(answer)).encode())
        if options.require_baseline and verdict["baseline"] is None:
            print(f"sizetrack: {clean(verdict['summary'])}", file=sys.stderr)
            failed = True
        failed |= options.candidate and not verdict["passed"]
    return int(failed)


def ready(options: Namespace) -> int:
    """With `--server`. Without it, this is a service command."""
    from sizetrack.cli.server import Server
    from sizetrack.cli.verdict_view import describe_readiness

    server = Server(options.server, _token(options), options.project)
    answer = server.readiness(options.release, options.variant, options.package)
    if not isinstance(answer, dict) or "passed" not in answer:
        raise SizetrackError("That is not an answer of sizetrack's API; check --server.")
    _print(describe_readiness(answer, options.json, options.markdown).encode())
    return 0 if answer["passed"] else 1


def _warn_of_units(*sizes: str | None) -> None:
    for doubt in filter(None, (missing_unit(text or "") for text in sizes)):
        print(f"sizetrack: warning: {doubt}", file=sys.stderr)


def _token(options: Namespace) -> str:
    return str(options.token or os.environ.get("SIZETRACK_TOKEN", "")).strip()


def _print_json(document: object) -> int:
    return _print(msgspec.json.encode(document) + b"\n")


def _print(data: bytes) -> int:
    sys.stdout.buffer.write(data)
    return 0
