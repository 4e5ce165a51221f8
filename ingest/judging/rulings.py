"""Put a stored build before the gate: a published one and a candidate in the same way."""

from dataclasses import dataclass, replace

from django.utils import timezone

from ingest.judging import history, hits
from ingest.judging.acceptances import acceptance_of
from ingest.judging.baselines import baseline_of, is_very_first
from ingest.judging.forerunners import reviewed_against
from ingest.judging.holes import Needs, fill_holes
from ingest.judging.reviewing import follow_forerunner
from ingest.judging.troubles import troubles_of, troubles_on_trial
from ingest.models import Build, Resolution, Rule, Series, Source
from ingest.models.builds import FROM_THE_END
from ingest.models.footprints import unpack
from ingest.storage.blobs import load_parts, parts_key
from ingest.storage.placing import is_about_to_ship
from sizetrack.model.quantities import Quantity
from sizetrack.model.verdicts import Outcome
from sizetrack.naming.variants import UNLABELLED
from sizetrack.text import join_words
from sizetrack.watch.events import Settings
from sizetrack.watch.gate.ruling import Gate, Ruling, Trouble, rule_on
from sizetrack.watch.gate.unknowns import Subject, doubt_about
from sizetrack.watch.points import Mark, Point


@dataclass(frozen=True)
class Judgement:
    ruling: Ruling
    baseline: Build | None
    measuring: bool  # the server is at work on something that the ruling lacks
    acceptance: str  # who let it ship, and why; empty if nobody did

    @property
    def outcome(self) -> Outcome:
        return "passed" if self.acceptance else self.ruling.outcome


def judgement_of(build: Build, rules: list[Rule]) -> Judgement:
    """Of a measured build. What it takes to rule is queued, within the sources' allowances."""
    baseline, needs = baseline_of(build), Needs()
    if (
        baseline
        and build.candidate
        and (baseline.sha256, baseline.filename) == (build.sha256, build.filename)
    ):
        return judgement_of(baseline, rules)  # it is published already
    builds = [build, baseline] if baseline else [build]
    # A candidate for a new tag has no series to speak of, and gets the rules of its baseline's.
    series = build.series if build.series.latest_id else builds[-1].series
    settings = history.rules_for(series, rules, build.filename)
    points = history.points_of(builds, history.gauges_of(settings) + hits.gauges_in(series))
    if build.candidate:
        points[0], troubles = _on_trial(build, points[0], baseline, settings, needs)
    else:
        # In this order, a review that ends in between cannot hide what it found.
        _require_history(build, build.position, points[0], settings, needs)
        if baseline and baseline.series.channel != build.series.channel:
            _require_history(baseline, FROM_THE_END, points[0], settings, needs)
        troubles = troubles_of(build, settings)
    _require_listings(builds, needs)
    if baseline is None and not needs.unknowns and not is_very_first(build):
        needs.add(_no_baseline(build))
    doubts = _footprint_doubts(builds, settings, needs)
    subject, *before = (
        Subject(point, load_parts(parts_key(each.pk)), doubts.get(each.pk, {}))
        for each, point in zip(builds, points, strict=True)
    )
    is_proposal = build.candidate and not is_about_to_ship(build.filename)
    against = next(iter(before), None)
    requiring = (rule for rule in rules if rule.archs and rule.covers(build.series, build.filename))
    archs = [arch for rule in requiring for arch in rule.archs]
    ruling = rule_on(Gate(settings, archs), subject, against, troubles, needs.unknowns, is_proposal)
    return Judgement(ruling, baseline, needs.measuring, acceptance_of(build))


def _on_trial(
    build: Build, point: Point, baseline: Build | None, rules: list[Settings], needs: Needs
) -> tuple[Point, list[Trouble]]:
    """No review has compared it with its baseline. It is put just after that, whatever its name."""
    if baseline is None:
        if build.series.channel == Series.Channel.RELEASE:
            fill_holes(needs, build.series, build.position, point, rules)
        else:
            fill_holes(needs, build.series, FROM_THE_END, point, rules)
        return point, troubles_on_trial(build, point, None, rules)
    point = replace(point, mark=Mark(f"{baseline.position}0000000", build.pk, build.day))
    is_in_order = baseline.series.channel == build.series.channel == Series.Channel.RELEASE
    until = max(build.position, point.mark.position) if is_in_order else FROM_THE_END
    _require_history(baseline, until, point, rules, needs)
    return point, troubles_on_trial(build, point, baseline, rules)


def _require_history(
    last: Build, until: str, point: Point, rules: list[Settings], needs: Needs
) -> None:
    """All before that position must be measured, and reviewed up to the `last` build."""
    fill_holes(needs, last.series, until, point, rules)
    if not needs.measuring and _awaits_review(last):
        needs.add("The rules have still to see its history. Ask again shortly.", is_coming=True)


def _awaits_review(build: Build) -> bool:
    series = Series.objects.get(pk=build.series_id)
    if series.review_from is not None and series.review_from <= build.position:
        return True
    if follow_forerunner(series):
        return True
    forerunner = reviewed_against(series)
    return forerunner is not None and _awaits_review(forerunner)


def _require_listings(builds: list[Build], needs: Needs) -> None:
    """A source that does not answer may have a newer file, or the baseline that is lacking."""
    project = builds[0].series.project
    sources = Source.objects.pollable().filter(project=project)
    if len(builds) > 1 or not builds[0].candidate:
        sources = sources.filter(pk__in=[build.source_id for build in builds])
    for source in sources:
        if source.failures:
            needs.add(
                f"Source {source.pk} cannot be listed, so newer files may be unknown. "
                f"{source.error} Mend it and run `sizetrack sync {project.name}`, or pause it "
                f"with `sizetrack project {project.name} --pause {source.pk}`."
            )
        elif source.polled_at is None:
            needs.add(
                f"Source {source.pk} has still to be listed. Ask again shortly, or run "
                "`sizetrack sync`.",
                is_coming=True,
            )


def _footprint_doubts(
    builds: list[Build], rules: list[Settings], needs: Needs
) -> dict[int, dict[Quantity, str]]:
    """By build. A step rule is about the sources that track footprints; a ceiling, about all."""
    kinds = {rule.kind for rule in rules if rule.gauge.quantity == "footprint"}
    is_tracked = any(build.source.footprints for build in builds)
    if builds[0].series.format != "whl" or not ("ceiling" in kinds or (kinds and is_tracked)):
        return {}
    doubts = {build.pk: _footprint_doubt(build, needs) for build in builds}
    return {pk: {"footprint": doubt} for pk, doubt in doubts.items() if doubt}


def _footprint_doubt(build: Build, needs: Needs) -> str:
    project = build.series.project.name
    if not (build.candidate or build.source.footprints or build.footprint_bytes):
        command = f"sizetrack source {project} {build.source_id} --footprints"
        return f"{build.filename} has no footprint, which a rule watches. Run `{command}`."
    resolution, _ = Resolution.objects.get_or_create(
        build=build, defaults={"due_at": timezone.now()}
    )
    if footprint := unpack(resolution.original):
        return doubt_about(footprint)
    if resolution.error:
        return (
            f"The dependencies of {build.filename} could not be resolved: {resolution.error} "
            f"`sizetrack sync {project} --retry` tries again."
        )
    needs.measuring = True
    return f"The dependencies of {build.filename} are still to be resolved. Ask again shortly."


def _no_baseline(build: Build) -> str:
    series = build.series
    lacking = f"{series.label} has no baseline, so growth and lost archs were not checked."
    if build.after_skipped:
        command = f"sizetrack source {series.project.name} {build.source_id} --last N"
        return f"{lacking} The file before it was skipped; take it with `{command}`, and sync."
    others = series.project.series.filter(latest__isnull=False).exclude(pk=series.pk)
    if known := join_words(sorted({other.label for other in others}), most=4):
        lacking += f" The project has {known}."
    if build.candidate and series.variant == UNLABELLED:
        lacking += " If it is a build of a named variant, give --variant."
    return f"{lacking} Publish or push an earlier build of it, or accept it as a first one."
