"""A build's tab for what installing it brings."""

from typing import Any

from frontend.pages.tables import Column, Link, Table
from ingest.models import Build, Resolution
from ingest.models.footprints import unpack
from ingest.storage.footprints import NoFootprintError, load_footprint
from sizetrack.explain.dependencies.compare import compare_resolutions
from sizetrack.footprint.document import branches


def footprint_tab(build: Build) -> tuple[dict[str, Any], list[Table]]:
    try:
        footprint = load_footprint(build)
    except NoFootprintError as error:
        return {"problem": str(error)}, []
    resolution = Resolution.objects.get(build=build)
    context: dict[str, Any] = {"footprint": footprint, "problem": resolution.error}
    current = unpack(resolution.current)
    if current and current.sizes != footprint.sizes:
        context |= {"current": current, "drift": compare_resolutions(footprint, current).summary}
    rows = []
    for branch in branches(footprint):
        package, subtotal = branch.package, branch.subtotal
        own = (
            [None, None]
            if package.unmeasured
            else [package.download_bytes, package.installed_bytes]
        )
        below = (
            [None, None] if subtotal == package.sizes else [subtotal.download, subtotal.installed]
        )
        name = Link(package.name, depth=branch.depth)
        rows.append([name, package.version, *own, *below, package.required_by])
    sizes = ("Download", "Installed", "Branch, download", "Branch, installed")
    columns = [Column("Package", "name"), Column("Version"), *(Column(s, "size") for s in sizes)]
    return context, [Table("packages", "Packages", [*columns, Column("Needed by")], rows)]
