"""A file of which only the directory has been read."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from frontend.pages.base import page, show
from ingest.models import OutlinedFile


@page()
def outline(request: HttpRequest, pk: str) -> HttpResponse:
    found = get_object_or_404(OutlinedFile.objects.select_related("series__project"), pk=pk)
    if found.build_id:
        return redirect("build", found.build_id)
    return show(request, "outline", {"outline": found})
