"""The offer to measure the files of a view, and whether a project's figures are still changing."""

import json
from typing import Any

from frontend.queries.history import FileHistory
from ingest.models import Build, Project, Series, Source
from ingest.pipeline import unsettled
from ingest.work.outlines import OUTLINES


def offer(history: FileHistory, series: list[Series], **scope: object) -> dict[str, Any]:
    """For `parts/measure.html`. `scope` says to the API what `history` is, within the series."""
    unmeasured = history.unmeasured()
    asked = {"series": [each.pk for each in series], "yes": unmeasured.is_large, **scope}
    fields = {name: json.dumps(value, default=str) for name, value in asked.items()}
    return {"unmeasured": unmeasured, "measure_fields": fields}


def is_changing(project: Project) -> bool:
    """Until all that is listed has been read, measured, judged and explained."""
    pending = (
        Build.objects.due().filter(source__project=project),
        Source.objects.pollable().filter(project=project, polled_at=None),
        OUTLINES.rows().filter(source__project=project, due_at__isnull=False),
        unsettled().filter(pk=project.pk),
    )
    return any(rows.exists() for rows in pending)
