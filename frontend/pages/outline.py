"""A file of which only the directory has been read."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from frontend.pages.base import page, show
from frontend.pages.measuring import offer
from frontend.queries.finding import find_outline
from frontend.queries.history import FileHistory
from frontend.queries.recent import chart_url


@page()
def outline(request: HttpRequest, pk: str) -> HttpResponse:
    found = find_outline(pk)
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
