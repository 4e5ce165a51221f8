"""Compare stored builds, and record an incident's causes as they stand."""

import logging
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import F, QuerySet
from msgspec import structs

from ingest.judging.suspects import suspects_of
from ingest.models import Build, Hit, Incident, Project
from ingest.storage.blobs import load_report
from ingest.storage.footprints import load_footprint
from sizetrack.errors import SizetrackError
from sizetrack.explain.compare import compare
from sizetrack.explain.footprints import compare_installs
from sizetrack.model.comparison import Comparison
from sizetrack.model.quantities import MEASURES, Measure, Shown

_MOST_CAUSES = 8

log = logging.getLogger(__name__)


def compare_builds(
    old: Build, new: Build, binary: str = "", size: Shown | None = None, **options: Any
) -> Comparison:
    """The options are those of `compare`."""
    same_project = old.series.project_id == new.series.project_id
    repository = new.series.project.repository if same_project else ""
    reports = load_report(old), load_report(new)
    if size == "footprint":
        footprints = load_footprint(old), load_footprint(new)
        return compare_installs(reports, footprints, repository=repository, **options)
    return compare(*reports, binary=binary, size=size, repository=repository, **options)


def unexplained() -> QuerySet[Hit]:
    return Hit.objects.filter(explained="", old__isnull=False, new__isnull=False)


def explain_news(project: Project) -> None:
    """Slow, so it runs outside transactions. Two workers at once only do the same twice."""
    _explain_all(project, incident__lead=F("pk"), incident__news_at__isnull=False)


def explain_the_rest(project: Project) -> None:
    """History, and the other series' causes, for the charts. No message waits for these."""
    _explain_all(project)


def _explain_all(project: Project, **conditions: object) -> None:
    hits = unexplained().filter(incident__project=project, **conditions)
    for hit in hits.select_related("incident", "old", "new").order_by("-id"):
        _explain(hit)


def _explain(hit: Hit) -> None:
    assert hit.old and hit.new
    incident, pair = hit.incident, hit.pair
    cause: dict[Measure, str] = {}
    try:
        told = _comparisons(incident, hit.old, hit.new)
        cause = {
            s: each.causes[0].text if each.causes else each.summary for s, each in told.items()
        }
        summary = told[incident.measure].summary
        causes = [
            structs.replace(c, evidence=[]) for c in told[incident.measure].causes[:_MOST_CAUSES]
        ]
    except SizetrackError as error:  # an alert without causes is better than none
        summary, causes = str(error), []
    except Exception:
        log.exception("Builds %s could not be compared.", pair)
        summary, causes = "The builds could not be compared; see the server's log.", []
    sought = _suspects(hit) if causes and incident.lead_id == hit.pk else {}
    same = Hit.objects.filter(pk=hit.pk, old=hit.old_id, new=hit.new_id)
    with transaction.atomic():
        Incident.objects.filter(pk=incident.pk, lead__in=same, explained="").update(
            explained=pair, summary=summary, causes=msgspec.to_builtins(causes), **sought
        )
        same.update(explained=pair, cause=cause)


def _suspects(hit: Hit) -> dict[str, object]:
    assert hit.old and hit.new
    try:
        suspects, note = suspects_of(hit.incident, hit.old, hit.new)
    except Exception:
        log.exception("Cannot find suspects for incident %d", hit.incident_id)
        suspects, note = [], "No suspects could be sought; see the worker's log."
    return {"suspects": msgspec.to_builtins(suspects), "suspects_note": note}


def _comparisons(incident: Incident, old: Build, new: Build) -> dict[Measure, Comparison]:
    if incident.view == "footprint":
        return {"download": compare_builds(old, new, size="footprint")}
    reports = load_report(old), load_report(new)
    return {  # a rule watches one binary, and not its copies
        size: compare(*reports, binary=incident.binary, size=size, most_rows=0, copies=False)
        for size in MEASURES
    }
