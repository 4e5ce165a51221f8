"""Rules applied without leaving a trace: to a pushed build, or to history for a replay."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from ingest.alerts import links
from ingest.judging.causes import compare_builds
from ingest.judging.points import binary_sizes, load_history, point_of, rules_for
from ingest.judging.wording import size_name, title
from ingest.models import Build, Rule, Series
from sizetrack.explain.comparison import Comparison
from sizetrack.explain.markdown import escape, to_markdown
from sizetrack.text import join_words
from sizetrack.watch import model as watch
from sizetrack.watch.detect import detect, is_silent

_FAILING = ("step", "ceiling", "arch_lost")


@dataclass(frozen=True)
class Finding:
    kind: str
    rule: int
    fails: bool
    text: str


@dataclass(frozen=True)
class Verdict:
    passed: bool
    baseline: int | None
    findings: list[Finding]
    summary: str
    markdown: str
    url: str
    comparison: Comparison | None


@dataclass(frozen=True)
class Firing:
    series: int
    series_label: str
    kind: str
    text: str
    day: date
    good: int | None
    bad: int
    recovered_by: int | None


def judge(build: Build) -> Verdict:
    """A candidate stands against its series' latest build; any other against the one before it."""
    series = Series.objects.get(pk=build.series_id)
    baseline = series.latest if build.candidate else build.neighbour()
    rules = rules_for(series, series.project.rules.filter(enabled=True).order_by("id"))
    builds = [baseline, build] if baseline else [build]
    binaries = binary_sizes(builds)
    points = [point_of(each, binaries[each.pk]) for each in builds]
    # A ceiling is broken whether or not the baseline broke it too.
    events = detect(points, [rule for rule in rules if rule.kind in ("step", "arch")])
    events += detect(points[-1:], [rule for rule in rules if rule.kind == "ceiling"])
    by_id = {rule.id: rule for rule in rules}
    findings = [
        Finding(e.kind, e.rule, e.kind in _FAILING, _text(e, by_id[e.rule])) for e in events
    ]
    passed = not any(finding.fails for finding in findings)

    comparison = compare_builds(baseline, build) if baseline else None
    summary = comparison.summary if comparison else _no_baseline(series)
    url = links.comparison(baseline.pk, build.pk) if baseline else links.build(build.pk)
    lines = [
        f"### Size check {'passed' if passed else 'failed'}: {escape(build.filename)}",
        "",
        *(f"- {'**Fails:**' if f.fails else 'Note:'} {escape(f.text)}" for f in findings),
        "",
        to_markdown(comparison) if comparison else escape(summary),
        f"[Open in sizetrack]({url})",
    ]
    return Verdict(
        passed,
        baseline.pk if baseline else None,
        findings,
        summary,
        "\n".join(lines) + "\n",
        url,
        comparison,
    )


def _no_baseline(series: Series) -> str:
    others = series.project.series.filter(latest__isnull=False).exclude(pk=series.pk)
    known = join_words(sorted(other.label for other in others), most=4)
    hint = f" The project has {known}; --variant may be needed." if known else ""
    return f"{series.label} has no earlier build to compare with.{hint}"


def replay(rule: Rule) -> list[Firing]:
    """What a rule, saved or not, would have fired over the project's history; newest first."""
    others = rule.project.rules.filter(enabled=True, kind__in=["step", "ceiling"]).exclude(
        pk=rule.pk or 0
    )
    tried, context = rule.to_watch(), list(others) if rule.kind in ("creep", "forecast") else []
    firings = []
    for series in rule.project.series.filter(latest__isnull=False):
        if not rule.covers(series.variant):
            continue
        rules = [tried, *rules_for(series, context)]
        points = load_history(series.builds.history(), rules).points
        events = [event for event in detect(points, rules) if event.rule == tried.id]
        if rule.kind == Rule.Kind.SILENCE and series.channel == Series.Channel.NIGHTLY:
            events = [
                watch.Event(
                    tried.id, "silence", None, a.id, 0, 0, amount=tried.days, recovered=b.id
                )
                for a, b in pairwise(points)
                if is_silent(a.day, b.day - timedelta(days=1), tried)
            ]
        days = {point.id: point.day for point in points}
        firings += [
            Firing(
                series.pk,
                series.label,
                e.kind,
                _text(e, tried),
                days[e.bad],
                e.good,
                e.bad,
                e.recovered,
            )
            for e in events
        ]
    return sorted(firings, key=lambda firing: (firing.day, firing.bad), reverse=True)


def _text(event: watch.Event, rule: watch.Rule) -> str:
    what = size_name(rule.quantity, rule.binary)
    return title(event.kind, event.subject, what, event.before, event.after, event.amount)
