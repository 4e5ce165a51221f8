"""A build's tab for what installing it brings."""

from typing import Any

from frontend.pages.tables import Table
from ingest.models import Build, Resolution
from ingest.models.footprints import unpack
from ingest.storage.footprints import NoFootprintError, load_footprint
from sizetrack.explain.footprints import compare_resolutions
from sizetrack.render.footprints import packages_of


def footprint_tab(build: Build) -> tuple[dict[str, Any], list[Table]]:
    try:
        footprint = load_footprint(build)
    except NoFootprintError as error:
        is_off = build.series.format == "whl" and not build.source.footprints
        return {"problem": str(error), "is_off": is_off}, []
    resolution = Resolution.objects.get(build=build)
    context: dict[str, Any] = {"footprint": footprint, "problem": resolution.error}
    current = unpack(resolution.current)
    if current and current.sizes != footprint.sizes:
        context |= {"current": current, "drift": compare_resolutions(footprint, current).summary}
    return context, [Table.of(packages_of(footprint), "Packages")]
