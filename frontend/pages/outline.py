"""A file of which only the directory has been read."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from frontend.pages.base import page, show
from frontend.pages.measuring import offer
from frontend.queries.history import FileHistory
from frontend.queries.recent import chart_url
from ingest.models import OutlinedFile


@page()
def outline(request: HttpRequest, pk: str) -> HttpResponse:
    found = OutlinedFile.objects.select_related("series__project").filter(pk=pk).first()
    if found is None:
        raise Http404(f"There is no outline {pk}.")
    if found.build_id:
        return redirect("build", found.build_id)
    history = FileHistory.of([found.series])
    context = {
        **offer(history.only([], [found.pk]), [found.series], ids=[found.pk]),
        "outline": found,
        "chart_url": chart_url(found.series),
        "previous": history.beside(found.position),
        "next": history.beside(found.position, later=True),
    }
    return show(request, "outline", context)
