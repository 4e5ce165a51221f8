"""The gate's answer, on a file, on a pushed build, or on all the builds of a version."""

from collections.abc import Sequence

from sizetrack.advice.plan import Plan
from sizetrack.model.comparison import Comparison
from sizetrack.model.verdicts import Outcome, Readiness, ReadyBuild, Verdict
from sizetrack.render.advice import plan_blocks
from sizetrack.render.blocks import Block, Bullet, Bullets, Heading
from sizetrack.render.comparisons import BRIEF, Depth, comparison_blocks
from sizetrack.sizes import format_size
from sizetrack.text import count_of

_SHIPPING = {"passed": "may ship", "failed": "may not ship", "unjudged": "could not be judged"}


def verdict_blocks(
    subject: str,
    outcome: Outcome,
    results: Sequence[Bullet],
    unknowns: Sequence[str] = (),
    comparison: Comparison | None = None,
    depth: Depth = BRIEF,
    plan: Plan | None = None,
) -> list[Block]:
    lacking = [Bullet(f"Could not be judged: {unknown}", "warning") for unknown in unknowns]
    blocks: list[Block] = [Heading(subject, outcome), Bullets([*lacking, *results])]
    if comparison:
        blocks += comparison_blocks(comparison, depth)
    return [*blocks, Heading("What would shrink it"), *plan_blocks(plan)] if plan else blocks


def pushed_blocks(subject: str, verdict: Verdict, depth: Depth) -> list[Block]:
    results = [Bullet(each.text, "fail" if each.fails else "note") for each in verdict.findings]
    notes = "" if verdict.comparison else verdict.summary, verdict.warning, verdict.acceptance
    results += [*map(Bullet, filter(None, notes)), Bullet("See it in sizetrack:", url=verdict.url)]
    answer = verdict.outcome, results, verdict.unknowns
    return verdict_blocks(subject, *answer, verdict.comparison, depth)


def readiness_blocks(answer: Readiness) -> list[Block]:
    builds = count_of(len(answer.builds), "build")
    title = f"{answer.project} {answer.version} {_SHIPPING[answer.outcome]} ({builds})"
    blocks = verdict_blocks(title, answer.outcome, [*map(Bullet, answer.reasons)])
    for build in answer.builds:
        blocks += verdict_blocks(build.filename, build.outcome, _facts(build))
    return blocks


def _facts(build: ReadyBuild) -> list[Bullet]:
    facts = [Bullet(f"It is {build.state}.")]
    if build.download_bytes is not None and build.installed_bytes is not None:
        download, installed = map(format_size, (build.download_bytes, build.installed_bytes))
        facts = [Bullet(f"{download} to download, {installed} installed.")]
    facts += [Bullet(f"{room.text}.") for room in build.headroom[:1]]
    for incident in build.incidents:
        label = "Blocked by incident" if incident.blocks else "Incident"
        facts.append(Bullet(f"{label} {incident.id}: {incident.title}.", url=incident.url))
    if nightly := build.nightly:
        facts.append(Bullet(f"{nightly.text} {nightly.summary}".strip(), url=nightly.url))
    return [*facts, Bullet(build.acceptance)] if build.acceptance else facts
