"""The list of incidents, and one incident."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from rest_framework.exceptions import ValidationError

from frontend.api.lists import IncidentFilter
from frontend.colours import colour_of
from frontend.pages.base import Column, Link, Table, page, show
from frontend.queries.incidents import incidents
from frontend.queries.series import measured_series
from ingest.judging.causes import measure_of
from ingest.judging.lifecycle import variants_of
from ingest.models import Hit, Incident, Project
from sizetrack.explain.changes import commits_url

_PAGE_ROWS = 25


@page()
def incident_list(request: HttpRequest) -> HttpResponse:
    chosen = IncidentFilter(request.GET, incidents())
    if not chosen.is_valid():
        raise ValidationError(chosen.errors)
    fields = (
        "id",
        "project__name",
        "day",
        "kind",
        "state",
        "title",
        "summary",
        "accepted_by",
        "accepted_reason",
    )
    rows = chosen.qs.prefetch_related(None).values_list(*fields) if "csv" in request.GET else []
    context = {
        "paged": Paginator(chosen.qs, _PAGE_ROWS).get_page(request.GET.get("page")),
        "projects": Project.objects.order_by("name"),
        "states": Incident.State.choices,
        "kinds": Incident.Kind.choices,
    }
    return show(
        request,
        "incidents",
        context,
        [Table("incidents", "Incidents", [Column(f) for f in fields], rows)],
    )


@page()
def incident(request: HttpRequest, pk: str) -> HttpResponse:
    if (found := incidents().filter(pk=pk).first()) is None:
        raise Http404(f"There is no incident {pk}.")
    hits = list(
        found.hits.select_related("series", "good", "bad", "recovered_by").order_by("series")
    )
    variants, spared = variants_of(found, hits, measured_series().filter(project=found.project))
    lead = found.lead
    context = {
        "incident": found,
        "variants": variants,
        "spared": spared,
        "size": measure_of(found),
        "commits_url": commits_url(found.project.repository, lead.good.commit, lead.bad.commit)
        if lead and lead.good
        else "",
    }
    causes = Table(
        "causes",
        "Largest causes, as they stood",
        [Column("Cause", "prose"), Column("Installed", "delta"), Column("Download", "delta")],
        [
            [cause["text"], cause["installed_delta"], cause["download_delta"]]
            for cause in found.causes
        ],
    )
    columns = [
        Column("Series"),
        Column("Last good"),
        Column("First bad"),
        Column("Change", "delta"),
        Column("Recovered in"),
        Column("Largest cause", "prose"),
    ]
    return show(
        request,
        "incident",
        context,
        [causes, Table("series", "Series hit", columns, [_row(hit) for hit in hits])],
    )


def _row(hit: Hit) -> list[object]:
    good, bad, recovered = (
        Link(build.version, reverse("build", args=[build.pk])) if build else None
        for build in (hit.good, hit.bad, hit.recovered_by)
    )
    cause = Link(
        hit.cause.get(measure_of(hit.incident), "Compare"),
        f"{reverse('compare')}?old={hit.old_id}&new={hit.new_id}",
    )
    series = Link(hit.series.label, colour=colour_of(hit.series.variant))
    return [
        series,
        good,
        bad,
        hit.after - hit.before or None,
        recovered,
        cause if hit.old_id else None,
    ]
