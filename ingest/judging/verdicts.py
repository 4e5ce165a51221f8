"""The gate's ruling on one pushed build, in the words and links that CI shows."""

from msgspec.structs import replace

from ingest.alerts import links
from ingest.judging.acceptances import how_to_accept
from ingest.judging.causes import compare_builds
from ingest.judging.history import enabled_rules
from ingest.judging.reviewing import review_changed
from ingest.judging.rulings import judgement_of
from ingest.models import Build
from sizetrack.model.verdicts import RuleResult, Verdict
from sizetrack.render.comparisons import FOLDED
from sizetrack.render.markdown import to_markdown
from sizetrack.render.verdicts import pushed_blocks
from sizetrack.sizes import format_size
from sizetrack.watch.gate.ruling import Ruling
from sizetrack.watch.rules import kind_of

_FIRST = "It is the project's first build, so only its ceilings were checked."


def judge(build: Build) -> Verdict:
    review_changed(build.series.project)
    build = Build.objects.select_related("series__project", "source").get(pk=build.pk)
    judgement = judgement_of(build, enabled_rules(build.series.project_id))
    baseline, outcome, unknowns = judgement.baseline, judgement.outcome, judgement.ruling.unknowns
    findings = _findings(judgement.ruling, build)
    if judgement.acceptance:
        findings, unknowns = [replace(each, fails=False) for each in findings], []
    comparison = compare_builds(baseline, build) if baseline else None
    summary = (
        comparison.summary
        if comparison
        else f"{build.series.label} has no earlier build to compare with."
    )
    url = links.comparison(baseline.pk, build.pk) if baseline else links.build(build.pk)
    warning = "" if baseline or judgement.ruling.unknowns else _FIRST
    acceptance = (
        judgement.acceptance if outcome == "passed" else how_to_accept(build, judgement.ruling)
    )
    verdict = Verdict(
        passed=outcome == "passed",
        outcome=outcome,
        baseline=baseline.pk if baseline else None,
        findings=findings,
        unknowns=unknowns,
        measuring=judgement.measuring,
        acceptance=acceptance,
        summary=summary,
        markdown="",
        url=url,
        comparison=comparison,
        warning=warning,
    )
    return replace(verdict, markdown=to_markdown(pushed_blocks(build.filename, verdict, FOLDED)))


def _findings(ruling: Ruling, build: Build) -> list[RuleResult]:
    findings = []
    for trouble, blocks in ruling.troubles:
        event = trouble.event
        if event.kind != "ceiling":  # told below, whether or not the baseline passed it too
            text = kind_of(event).title(event)
            if event.bad.id != build.pk:
                text += f" in an earlier build, and incident {trouble.incident} is not accepted"
            findings.append(RuleResult(event.kind, event.rule or 0, blocks, text, trouble.incident))
    for rule, room in ruling.exceeded:
        text = f"{rule.gauge.name} passed {room.title}, at {format_size(room.used_bytes)}"
        incidents = (each.incident for each, _ in ruling.troubles if each.event.rule == rule.id)
        findings.append(
            RuleResult("ceiling", rule.id, True, text, next(filter(None, incidents), None))
        )
    return findings + [
        RuleResult(check.name, 0, True, check.text, None)
        for check in ruling.demands
        if not check.passed
    ]
