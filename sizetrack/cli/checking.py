"""`sizetrack check`: the gate's ruling on a file, with the causes and remedies of a failure."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from msgspec import Struct

from sizetrack.archs import parse_archs
from sizetrack.cli.inputs import Input, Inputs, is_requirement
from sizetrack.errors import SizetrackError, UnreadableError
from sizetrack.explain.advice.advise import advise
from sizetrack.explain.advice.markdown import plan_lines
from sizetrack.explain.advice.options import Remedy
from sizetrack.explain.advice.plan import Plan
from sizetrack.explain.compare import compare
from sizetrack.explain.comparison import Comparison
from sizetrack.explain.dependencies.compare import add_dependencies
from sizetrack.explain.gpus.coverage import Coverage
from sizetrack.explain.markdown import escape, to_markdown
from sizetrack.footprint.document import Footprint
from sizetrack.gate import Check, Gate, rule_on
from sizetrack.limits import Headroom, parse_limit
from sizetrack.measure.report import FOLDER, Report
from sizetrack.quantities import QUANTITY_NAMES, Measure, Quantity
from sizetrack.sizes import format_size, parse_growth, require_unit
from sizetrack.text import join_words
from sizetrack.watch.events import Settings
from sizetrack.watch.points import Gauge, Mark, Point

_MOST_REMEDIES = 5


class FileVerdict(Struct, frozen=True):
    """A failure comes with causes if there is a baseline, and with remedies if it is too big."""

    filename: str
    passed: bool
    checks: list[Check]
    comparison: Comparison | None
    advice: list[Remedy]
    plan: Plan | None = None  # for the ceiling that it is furthest over


class Checker:
    def __init__(self, options: Namespace) -> None:
        self._gate, self._inputs = _gate_of(options), Inputs(options)
        self._baseline: str = options.baseline
        self._whole: bool = options.with_dependencies
        self._needs_footprints = self._whole or options.max_footprint is not None
        self._baselines: dict[str, Report] = {}  # by file name: each Python has its own
        if self._baseline and not is_requirement(self._baseline):
            self._baseline_report(*self._inputs.locate(self._baseline))  # fails before any check

    def check(self, name: str) -> FileVerdict:
        given = self._inputs.locate(*filter(None, (name, self._baseline)))
        reports = [self._inputs.report(given[0]), *map(self._baseline_report, given[1:])]
        footprints: Sequence[Footprint] = ()
        if self._needs_footprints:
            from sizetrack.cli.footprints import footprints_of

            footprints = footprints_of(self._inputs, given, reports)
        return self._rule_on(reports, footprints)

    def _baseline_report(self, given: Input) -> Report:
        if given.filename not in self._baselines:
            self._baselines[given.filename] = self._inputs.report(given)
        return self._baselines[given.filename]

    def _rule_on(self, reports: Sequence[Report], footprints: Sequence[Footprint]) -> FileVerdict:
        """The file comes first, and then its baseline if it has one."""
        report, *baseline = reports
        if report.archive == FOLDER and any(
            r.gauge.quantity == "download" for r in self._gate.rules
        ):
            raise UnreadableError(f"{report.filename} is a folder, which has no download size.")
        points = [
            self._point(each, footprint, Mark("", 2 - number))
            for number, (each, footprint) in enumerate(zip_longest(reports, footprints))
        ]
        before = points[1] if baseline else None
        ruling = rule_on(self._gate, points[0], before, coverage=Coverage.of(report))
        rooms = [room for _, room in sorted(ruling.rooms, key=lambda row: row[0].id)]
        checks = [*(_ceiling(report, room) for room in rooms), *ruling.demands]
        checks += [_install(each, self._whole) for each in footprints[:1]]
        comparison = _explained(reports, footprints) if baseline and not ruling.passed else None
        own = [(r, room) for r, room in ruling.exceeded if room.applies_to != "footprint"]
        if self._whole or not own:
            return FileVerdict(report.filename, ruling.passed, checks, comparison, [])
        rule, room = own[0]
        size: Measure = "download" if room.applies_to == "download" else "installed"
        required = [arch for arch in self._gate.archs if arch in report.gpu_archs]
        advice = advise(report, size=size, target=rule.limit, keep_archs=required)
        remedies = advice.advice[:_MOST_REMEDIES]
        return FileVerdict(report.filename, False, checks, comparison, remedies, advice.plan)

    def _point(self, report: Report, footprint: Footprint | None, mark: Mark) -> Point:
        point = Point.of(report, mark)
        sizes = dict(point.sizes)
        if report.archive == FOLDER:
            del sizes["download"]
        if footprint:
            sizes["footprint"] = footprint.download_bytes
        if footprint and self._whole:
            sizes |= {"download": footprint.download_bytes, "installed": footprint.installed_bytes}
        return replace(point, sizes=sizes)


def _gate_of(options: Namespace) -> Gate:
    quantities: tuple[Quantity, ...] = ("download", "installed", "binary", "footprint")
    typed = {quantity: getattr(options, f"max_{quantity}") for quantity in quantities}
    ceilings = [
        parse_limit(require_unit(text), key) for key, text in typed.items() if text is not None
    ]
    archs = tuple(parse_archs(options.require_arch))
    growth = None if options.max_growth is None else parse_growth(options.max_growth)
    if growth and not options.baseline:
        raise SizetrackError("--max-growth needs --baseline, the build to compare with.")
    if not (ceilings or archs or growth):
        raise SizetrackError(
            "There is nothing to check: give --max-download, --max-installed, --max-binary, "
            "--max-footprint, --require-arch, or --baseline with --max-growth."
        )
    rules = [
        Settings(number, "ceiling", Gauge(limit.applies_to), limit=limit)
        for number, limit in enumerate(ceilings)
    ]
    return Gate(rules, archs, growth)


def _explained(reports: Sequence[Report], footprints: Sequence[Footprint]) -> Comparison:
    if not footprints:
        return compare(reports[1], reports[0])
    own = compare(reports[1], reports[0], size="download")
    return add_dependencies(own, footprints[1], footprints[0])


def _install(footprint: Footprint, is_whole: bool) -> Check:
    largest = sorted(footprint.packages, key=lambda package: -package.download_bytes)[:3]
    names = join_words(f"{p.name} ({format_size(p.download_bytes)})" for p in largest)
    what = "these sizes are those of" if is_whole else "the footprint is"
    text = f"Note: {what} {footprint.count}, for {footprint.setting}. The largest: {names}."
    return Check("footprint", True, text)


def verdict_to_markdown(verdict: FileVerdict) -> str:
    result = "passed" if verdict.passed else "failed"
    lines = [f"### Size check {result}: {escape(verdict.filename)}", ""]
    lines += [f"- {'' if c.passed else '**Fails:** '}{escape(c.text)}" for c in verdict.checks]
    if verdict.comparison:
        lines += ["", to_markdown(verdict.comparison)]
    if verdict.plan:
        lines += ["", *plan_lines(verdict.plan)]
    return "\n".join(lines).rstrip() + "\n\n"


def _ceiling(report: Report, room: Headroom) -> Check:
    what = QUANTITY_NAMES[room.applies_to]
    if room.applies_to in ("binary", "span") and report.binaries:
        by_span = room.applies_to == "span"
        largest = max(report.binaries, key=lambda b: b.facts.mapped_span if by_span else b.bytes)
        what += f" ({largest.name})"
    text = f"The {what} is {format_size(room.used_bytes)}, {room.text}."
    return Check(f"max_{room.applies_to}", room.headroom_bytes >= 0, text)
