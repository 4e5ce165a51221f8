"""Compare stored builds, and record an incident's causes as they stand."""

import logging

import msgspec
from django.db.models import CharField, F, QuerySet, Value
from django.db.models.functions import Concat

from ingest.models import Build, Hit, Incident, Project
from ingest.storage.blobs import load_report
from sizetrack.errors import SizetrackError
from sizetrack.explain.compare import compare
from sizetrack.explain.comparison import Comparison
from sizetrack.quantities import MEASURES, Measure

_MOST_CAUSES = 8
_PAIR = Concat("old", Value(" "), "new", output_field=CharField())  # Hit.pair, in SQL

log = logging.getLogger(__name__)


def compare_builds(
    old: Build, new: Build, binary: str = "", size: Measure | None = None
) -> Comparison:
    same_project = old.series.project_id == new.series.project_id
    repository = new.series.project.repository if same_project else ""
    return compare(
        load_report(old), load_report(new), binary=binary, size=size, repository=repository
    )


def measure_of(incident: Incident) -> Measure:
    """Which size an incident's causes are told in."""
    return "download" if incident.size in ("download", "") else "installed"


def explain_leads(project: Project) -> None:
    """Slow, so it runs outside transactions. Two workers at once only do the same twice."""
    leads = _comparable(project).filter(incident__lead=F("pk")).exclude(incident__explained=_PAIR)
    for hit in leads:
        _explain(hit)


def explain_hits(project: Project) -> None:
    """The other series' causes, for the charts. No message waits for these."""
    for hit in _comparable(project).exclude(explained=_PAIR):
        _explain(hit)


def _comparable(project: Project) -> QuerySet[Hit]:
    hits = Hit.objects.filter(incident__project=project, old__isnull=False, new__isnull=False)
    return hits.select_related("incident", "old", "new").order_by("-id")


def _explain(hit: Hit) -> None:
    assert hit.old and hit.new
    incident, pair = hit.incident, hit.pair
    cause: dict[Measure, str] = {}
    try:
        reports = load_report(hit.old), load_report(hit.new)
        for size in sorted(MEASURES, key=lambda size: size == measure_of(incident)):
            comparison = compare(*reports, binary=incident.binary, size=size, evidence=False)
            summary, causes = comparison.summary, comparison.causes[:_MOST_CAUSES]
            cause[size] = causes[0].text if causes else summary
    except SizetrackError as error:  # an alert without causes is better than none
        summary, causes = str(error), []
    except Exception:
        log.exception("Builds %s could not be compared.", pair)
        summary, causes = "The builds could not be compared; see the server's log.", []
    Hit.objects.filter(pk=hit.pk).update(explained=pair, cause=cause)
    Incident.objects.filter(pk=incident.pk, lead=hit).exclude(explained=pair).update(
        explained=pair, summary=summary, causes=msgspec.to_builtins(causes)
    )
