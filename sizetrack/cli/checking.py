"""`sizetrack check`: the gate's ruling on a file, with the causes and remedies of a failure."""

import os
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from msgspec import structs

from sizetrack.advice.advise import advise
from sizetrack.cli.checks import FileVerdict, checks_of
from sizetrack.cli.inputs import Input, Inputs, is_package_of, is_requirement, refuse_bare_name
from sizetrack.cli.wheelhouse import its_like, wheels_in
from sizetrack.errors import SizetrackError, UnreadableError
from sizetrack.explain.compare import compare
from sizetrack.explain.footprints import compare_installs
from sizetrack.model.archs import parse_archs
from sizetrack.model.comparison import Comparison
from sizetrack.model.footprint import Footprint
from sizetrack.model.limits import parse_limit
from sizetrack.model.quantities import MEASURES, Measure, Quantity, Sizes
from sizetrack.model.report import FOLDER, Report
from sizetrack.sizes import parse_growth, require_unit
from sizetrack.watch.budgets import LIMITED
from sizetrack.watch.events import Settings
from sizetrack.watch.gate.ruling import Gate, Ruling, Trouble, rule_on
from sizetrack.watch.gate.unknowns import Subject, doubt_about
from sizetrack.watch.points import Gauge, Mark, Point
from sizetrack.watch.review import review
from sizetrack.watch.rules import default_rules

_MOST_REMEDIES = 5


class Checker:
    def __init__(self, options: Namespace) -> None:
        self._ceilings = _ceilings_of(options)
        self._gate = _gate_of(options, self._ceilings)
        self._inputs = Inputs(options)
        self._baseline: str = options.baseline or ""
        self._whole: bool = options.with_dependencies
        self._needs_footprints = self._whole or options.max_footprint is not None
        self._baselines: dict[tuple[str, str], Report] = {}  # a requirement has one for each Python
        self._has_many = len(options.files) > 1
        self._own_release = _own_release(self._baseline, options.files)
        self._earlier = None if self._own_release else wheels_in(self._baseline or "-")
        refuse_bare_name(self._baseline, unless_package_of=options.files)
        is_one_file = self._baseline and not (self._own_release or is_requirement(self._baseline))
        if is_one_file and self._earlier is None:
            self._baseline_report(*self._inputs.locate(self._baseline))  # fails before any check

    def check(self, name: str) -> FileVerdict:
        given, lacking = self._with_baseline(name)
        reports = [self._inputs.report(given[0]), *map(self._baseline_report, given[1:])]
        footprints: Sequence[Footprint] = ()
        if self._needs_footprints:
            from sizetrack.cli.footprints import footprints_of  # only this needs the network

            footprints = footprints_of(self._inputs, given, reports)
        report, ruling = reports[0], self._rule_on(reports, footprints, lacking)
        checks = checks_of(ruling, reports, self._ceilings, footprints, self._whole)
        has_causes = len(reports) > 1 and ruling.outcome == "failed"
        verdict = FileVerdict(
            filename=report.filename,
            passed=ruling.outcome == "passed",
            outcome=ruling.outcome,
            checks=checks,
            unknowns=ruling.unknowns,
            comparison=_explained(reports, footprints) if has_causes else None,
            sizes=self._sizes(reports, footprints, 0),
            baseline="".join(each.filename for each in reports[1:]),
            baseline_sizes=self._sizes(reports, footprints, 1) if reports[1:] else None,
        )
        own = [rule for rule, room in ruling.exceeded if room.applies_to != "footprint"]
        return (
            self._with_plan(verdict, given[0], report, own[0])
            if own and not self._whole
            else verdict
        )

    def _with_baseline(self, name: str) -> tuple[list[Input], list[str]]:
        """Or with what is missing. One wheel's want of a baseline does not hide the others."""
        baseline = self._own_release or self._baseline
        if self._earlier is not None:
            (given,) = self._inputs.locate(name)
            alike = its_like(Path(given.filename if given.offer else given.name), self._earlier)
            if len(alike) == 1:
                return [given, *self._inputs.locate(*alike)], []
            if alike:
                return [given], [
                    f"Its baseline could be {' or '.join(alike)}. Check one folder at a time."
                ]
            return [given], [
                f"{baseline} has no earlier wheel of this package, variant and platform."
            ]
        try:
            return self._inputs.locate(*filter(None, (name, baseline))), []
        except SizetrackError as error:
            if not self._has_many:
                raise
            return self._inputs.locate(name), [f"It has no baseline: {error}"]

    def _sizes(
        self, reports: Sequence[Report], footprints: Sequence[Footprint], index: int
    ) -> Sizes:
        counted = footprints[index] if self._whole else reports[index]
        return Sizes(counted.installed_bytes, counted.download_bytes)

    def _baseline_report(self, given: Input) -> Report:
        key = given.name, given.filename
        if key not in self._baselines:
            self._baselines[key] = self._inputs.report(given)
        return self._baselines[key]

    def _rule_on(
        self, reports: Sequence[Report], footprints: Sequence[Footprint], lacking: list[str]
    ) -> Ruling:
        """The file comes first, and then its baseline if it has one."""
        is_folder = [report.archive == FOLDER for report in reports]
        if is_folder[0] and any(rule.gauge.quantity == "download" for rule in self._ceilings):
            raise UnreadableError(f"{reports[0].filename} is a folder, which has no download size.")
        build, *baseline = (
            self._subject(report, footprint, Mark("", 2 - number), all(is_folder))
            for number, (report, footprint) in enumerate(zip_longest(reports, footprints))
        )
        events = review([build.point], self._gate.rules, past=[each.point for each in baseline])
        had = (arch for each in baseline for arch in each.point.archs)
        gate = replace(self._gate, may_lose=parse_archs(self._gate.may_lose, had))
        return rule_on(gate, build, next(iter(baseline), None), [*map(Trouble, events)], lacking)

    def _subject(
        self, report: Report, footprint: Footprint | None, mark: Mark, all_are_folders: bool
    ) -> Subject:
        point = Point.of(report, mark)
        sizes, doubts = dict(point.sizes), dict[Quantity, str]()
        if report.archive == FOLDER:
            del sizes["download"]
            if not all_are_folders:
                doubts["download"] = (
                    f"{report.filename} is a folder, which has no download size to compare. "
                    "Give two archives, or two folders."
                )
        if footprint:
            counted: dict[Quantity, int] = {"footprint": footprint.download_bytes}
            if self._whole:
                counted |= {size: footprint.sizes[size] for size in MEASURES}
            sizes |= counted
            if doubt := doubt_about(footprint):
                doubts |= dict.fromkeys(counted, doubt)
        return Subject(replace(point, sizes=sizes), report, doubts)

    def _with_plan(
        self, verdict: FileVerdict, given: Input, report: Report, ceiling: Settings
    ) -> FileVerdict:
        """Only now are trials worth their time. A pipe cannot be read again for them."""
        if not report.has_trials and (given.offer or os.path.isfile(given.name)):
            report = self._inputs.report(given, trials=True)
        size: Measure = "download" if ceiling.gauge.quantity == "download" else "installed"
        required = [arch for arch in self._gate.archs if arch in report.gpu_archs]
        advice = advise(report, size=size, target=ceiling.limit, keep_archs=required)
        return structs.replace(verdict, advice=advice.advice[:_MOST_REMEDIES], plan=advice.plan)


def has_a_budget(options: Namespace) -> bool:
    limits = (getattr(options, f"max_{name}") for name in (*LIMITED, "growth"))
    archs = options.require_arch or options.allow_loss
    return bool(options.baseline or archs) or any(limit is not None for limit in limits)


def _own_release(baseline: str, files: Sequence[str]) -> str:
    """In a checkout, the package's name is also that of the folder that holds its sources."""
    is_sources = Path(baseline).is_dir() and is_package_of(baseline, files) and "/" not in baseline
    are_wheels = all(name.lower().endswith(".whl") for name in files)
    has_wheels = is_sources and any(Path(baseline).rglob("*.whl"))
    return f"{baseline}>=0" if is_sources and are_wheels and not has_wheels else ""


def _ceilings_of(options: Namespace) -> list[Settings]:
    """Their ids are negative, apart from those of the default rules."""
    typed = {quantity: getattr(options, f"max_{quantity}") for quantity in LIMITED}
    limits = [
        parse_limit(require_unit(text), key) for key, text in typed.items() if text is not None
    ]
    return [
        Settings(-number, "ceiling", Gauge(limit.applies_to), limit=limit)
        for number, limit in enumerate(limits, start=1)
    ]


def _gate_of(options: Namespace, ceilings: list[Settings]) -> Gate:
    """The rules of a new project, except where an option takes their place."""
    archs, may_lose = parse_archs(options.require_arch), parse_archs(options.allow_loss)
    growth = None if options.max_growth is None else parse_growth(options.max_growth)
    for option, is_given in (("--max-growth", growth), ("--allow-loss", may_lose)):
        if is_given and not options.baseline:
            raise SizetrackError(f"{option} needs --baseline, the build to compare with.")
    replaced = ["step", "creep"] if growth else []
    replaced += ["ceiling"] if options.max_binary is not None else []
    rules = [rule for rule in default_rules() if rule.kind not in replaced]
    return Gate([*ceilings, *rules], archs, growth, options.allow_loss)


def _explained(reports: Sequence[Report], footprints: Sequence[Footprint]) -> Comparison:
    if not footprints:
        return compare(reports[1], reports[0])
    return compare_installs(reports[::-1], footprints[::-1])
