"""Builds that are on no index: a pushed report, or an uploaded file."""

import hashlib
import secrets
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.utils import timezone

from ingest.models import Build, Project, Source
from ingest.storage import blobs
from ingest.storage.placing import assign, name_of
from ingest.storage.rearranging import join_nearest_flavour, rearrange_pushes
from ingest.storage.store import save_report
from sizetrack.model.report import BuildFacts, Report
from sizetrack.remote.listing.entries import stored_path
from sizetrack.text import clean


def push_report(
    project: Project, report: Report, variant: str, candidate: bool
) -> tuple[Build, bool]:
    """The build, and whether it is new. Only a report by another analyser replaces a known one."""
    parts = blobs.split(report)
    with project.locked():
        build = _build_for(project, report.filename, report.sha256, variant, candidate)
        created = build.pk is None
        if build.state != Build.State.MEASURED or build.analyser != report.analyser:
            assign(build, name_of(build.filename, report.facts, variant))
            save_report(build, report, parts)
            _arrange(build)
    return build, created


def upload_file(
    project: Project, file: "File[Any]", filename: str, variant: str, candidate: bool
) -> Build:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    stored_as = default_storage.save(secrets.token_hex(16), file)
    created = False
    try:
        with project.locked():
            build = _build_for(project, filename, digest.hexdigest(), variant, candidate)
            if build.pk is None:
                build.url, build.published_bytes, build.due_at = (
                    stored_as,
                    file.size,
                    timezone.now(),
                )
                assign(build, name_of(build.filename, BuildFacts(), variant))
                build.save()
                _arrange(build)
                created = True
    finally:
        if not created:
            default_storage.delete(stored_as)
    return build


def _arrange(build: Build) -> None:
    if not build.candidate:
        rearrange_pushes(build)
    else:
        join_nearest_flavour(build)


def _build_for(
    project: Project, filename: str, sha256: str, variant: str, candidate: bool
) -> Build:
    source = project.sources.get_or_create(kind=Source.Kind.PUSH)[0]
    filename = clean(filename).replace("\\", "/").rpartition("/")[2][-255:] or "build"
    path = f"[{variant}]/{filename}" if variant else filename
    # A candidate that is later published is another build, with the same name and bytes.
    path = stored_path(f"candidate/{path}" if candidate else path)
    known = source.builds.filter(path=path, sha256=sha256).first()
    return known or Build(
        source=source, path=path, sha256=sha256, filename=filename, candidate=candidate
    )
