"""What an address names: a project, a build or an outline."""

import re

from django.db.models import F
from django.http import Http404

from frontend.queries.history import OUTLINE_PREFIX
from ingest.models import Build, OutlinedFile, Project
from sizetrack.text import shorten

ID = "[0-9]{1,18}"
BUILD_REFERENCE, FILE_REFERENCE = f"(?:latest-)?{ID}", f"(?:latest-|{OUTLINE_PREFIX})?{ID}"


def find_project(name: str) -> Project:
    if project := Project.objects.filter(name=name).first():
        return project
    raise Http404(f"There is no project {shorten(name, 100)}.")


def find_build(reference: str) -> Build:
    """`17` is a build's id, and `latest-3` is the latest build of series 3."""
    builds = Build.objects.select_related("series__project", "source")
    build = None
    if re.fullmatch(BUILD_REFERENCE, reference):
        number = int(reference.removeprefix("latest-"))
        by_series = builds.filter(series=number, series__latest=F("pk"))
        build = (builds.filter(pk=number) if reference.isdigit() else by_series).first()
    if build is None:
        raise Http404(f"There is no build {reference[:40]}.")
    return build


def find_file(reference: str) -> Build | OutlinedFile:
    """`outline-5` is an outline, or its build once that is measured."""
    if not reference.startswith(OUTLINE_PREFIX):
        return find_build(reference)
    outline = find_outline(reference.removeprefix(OUTLINE_PREFIX))
    is_measured = outline.build and outline.build.state == Build.State.MEASURED
    return find_build(str(outline.build_id)) if is_measured else outline


def find_outline(pk: str) -> OutlinedFile:
    outlines = OutlinedFile.objects.select_related("series__project", "build")
    if found := outlines.filter(pk=pk).first():
        return found
    raise Http404(f"There is no outline {pk}.")
