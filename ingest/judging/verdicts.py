"""The gate's ruling on one pushed build, in the words and links that CI shows."""

from dataclasses import dataclass

from ingest.alerts import links
from ingest.judging.causes import compare_builds
from ingest.judging.history import enabled_rules
from ingest.judging.rulings import baseline_of, ruling_of
from ingest.models import Build, Series
from sizetrack.explain.comparison import Comparison
from sizetrack.explain.markdown import escape, to_markdown
from sizetrack.gate import Ruling
from sizetrack.sizes import format_size
from sizetrack.text import join_words
from sizetrack.watch.rules import kind_of

_NO_BASELINE = "There is no baseline, so growth and lost archs were not checked."


@dataclass(frozen=True)
class Finding:
    kind: str
    rule: int
    fails: bool
    text: str
    incident: int | None = None


@dataclass(frozen=True)
class Verdict:
    passed: bool
    baseline: int | None
    findings: list[Finding]
    summary: str
    markdown: str
    url: str
    comparison: Comparison | None
    warning: str = ""  # what limits the verdict's worth


def judge(build: Build) -> Verdict:
    build.refresh_from_db()
    baseline = baseline_of(build)
    ruling = ruling_of(build, baseline, enabled_rules(build.series.project_id))
    findings = _findings(ruling, build)
    heading = f"### Size check {'passed' if ruling.passed else 'failed'}: {escape(build.filename)}"
    listed = [f"- {'**Fails:**' if f.fails else 'Note:'} {escape(f.text)}" for f in findings]
    if baseline:
        comparison = compare_builds(baseline, build)
        summary, url = comparison.summary, links.comparison(baseline.pk, build.pk)
        lines = [heading, "", *listed, "", to_markdown(comparison)]
    else:
        comparison, summary, url = None, _no_baseline(build.series), links.build(build.pk)
        warning = f"> [!WARNING]\n> **{_NO_BASELINE}**"
        lines = [f"{heading} (no baseline)", "", warning, "", *listed, "", escape(summary)]
    return Verdict(
        passed=ruling.passed,
        baseline=baseline.pk if baseline else None,
        findings=findings,
        summary=summary,
        markdown="\n".join([*lines, f"[Open in sizetrack]({url})", ""]),
        url=url,
        comparison=comparison,
        warning="" if baseline else _NO_BASELINE,
    )


def _findings(ruling: Ruling, build: Build) -> list[Finding]:
    findings = []
    for trouble, blocks in ruling.troubles:
        event = trouble.event
        if event.kind != "ceiling":  # told below, whether or not the baseline passed it too
            text = kind_of(event).title(event)
            if event.bad.id != build.pk:
                text += f" in an earlier build, and incident {trouble.incident} is not accepted"
            findings.append(Finding(event.kind, event.rule or 0, blocks, text, trouble.incident))
    for rule, room in ruling.exceeded:
        text = f"{rule.gauge.name} passed {room.title}, at {format_size(room.used_bytes)}"
        findings.append(Finding("ceiling", rule.id, True, text))
    return findings


def _no_baseline(series: Series) -> str:
    others = series.project.series.filter(latest__isnull=False).exclude(pk=series.pk)
    known = join_words(sorted({other.label for other in others}), most=4)
    hint = f" The project has {known}; --variant may be needed." if known else ""
    return f"{series.label} has no earlier build to compare with.{hint}"
