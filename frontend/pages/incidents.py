"""The list of incidents, and one incident."""

from dataclasses import replace

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from rest_framework.exceptions import ValidationError

from frontend.api.lists import IncidentFilter
from frontend.colours import colour_of
from frontend.pages.base import page, show
from frontend.pages.tables import Table
from frontend.queries.incidents import incidents, spreadsheet, variants_hit
from frontend.spreadsheets import csv_response
from ingest.judging.spared import spared_variants
from ingest.models import Hit, Incident, Project, Series
from ingest.models.incidents import incident_kinds
from sizetrack.explain.commits import commits_url
from sizetrack.render.blocks import Column, Link
from sizetrack.watch.rules import EVENT_KINDS

_PAGE_ROWS = 25
_ORDERINGS = {
    "": "newest first",
    "day": "oldest first",
    "-change": "largest growth",
    "change": "largest drop",
    "project,-day": "project",
    "kind,-day": "kind",
    "state,-day": "state",
}


@page()
def incident_list(request: HttpRequest) -> HttpResponse:
    chosen = IncidentFilter(request.GET, incidents())
    if not chosen.is_valid():
        raise ValidationError(chosen.errors)
    if request.GET.get("csv") == "incidents":
        return csv_response("incidents", *spreadsheet(chosen.qs))
    context = {
        "paged": Paginator(chosen.qs, _PAGE_ROWS).get_page(request.GET.get("page")),
        "projects": Project.objects.order_by("name"),
        "states": Incident.State.choices,
        "kinds": incident_kinds(),
        "orderings": _ORDERINGS,
        "series": Series.objects.filter(pk=chosen.form.cleaned_data["series"]).first(),
    }
    return show(request, "incidents", context)


@page()
def incident(request: HttpRequest, pk: str) -> HttpResponse:
    if (found := incidents().filter(pk=pk).first()) is None:
        raise Http404(f"There is no incident {pk}.")
    hits = list(
        found.hits.select_related("series", "good", "bad", "recovered_by").order_by(
            "series", "until"
        )
    )
    lead = found.lead
    context = {
        "incident": found,
        "variants": variants_hit(found),
        "spared": spared_variants([found])[found.pk],
        "why_unannounced": _why_unannounced(found),
        "commits_url": commits_url(found.project.repository, lead.good.commit, lead.bad.commit)
        if lead and lead.good and lead.bad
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
        Column("Ended"),
        Column("Largest cause", "prose"),
    ]
    return show(
        request,
        "incident",
        context,
        [causes, Table("series", "Series hit", columns, [_row(hit) for hit in hits])],
    )


def _why_unannounced(incident: Incident) -> str:
    if incident.historic:
        return "it was found in history"
    if incident.news_at:
        return "not yet; the message waits for the rest of that night's builds"
    if incident.told:
        return "the project had no Slack webhook or other destination that takes it"
    if EVENT_KINDS[incident.kind].is_quiet:
        return "a drop is only recorded"
    return "it had ended before a message was due"


def _row(hit: Hit) -> list[object]:
    good, bad, recovered = (
        Link(build.version, reverse("build", args=[build.pk])) if build else None
        for build in (hit.good, hit.bad, hit.recovered_by)
    )
    if recovered:
        recovered = replace(recovered, text=f"recovered in {recovered.text}")
    ended = "series retired" if hit.series.retired_at else hit.withdrawn.replace("_", " ")
    cause = Link(
        hit.cause.get(hit.incident.measure, "Compare"),
        f"{reverse('compare')}?{hit.incident.comparison(hit)}",
    )
    series = Link(hit.series.label, colour=colour_of(hit.series.variant))
    return [
        series,
        good,
        bad,
        hit.after - hit.before or None,
        recovered or ended or None,
        cause if hit.old_id and hit.new_id else None,
    ]
