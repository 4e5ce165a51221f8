"""Where a binary's sections and GPU containers lie. Nothing is expanded."""

from dataclasses import dataclass

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.formats import read_layout
from sizetrack.measure.gpu.scan import Found, scan
from sizetrack.measure.layout import Layout, Region, tile
from sizetrack.model.bounds import Allowance
from sizetrack.model.report import UNKNOWN


@dataclass(frozen=True)
class Survey:
    layout: Layout
    regions: list[Region]  # that tile it
    found: Found


def take_survey(blob: Blob, format_name: str, allowance: Allowance) -> Survey:
    try:
        layout = read_layout(format_name, blob)
    except MalformedError as error:
        layout = Layout([Region(UNKNOWN, 0, blob.size)], warnings=[f"it is damaged ({error})"])
    regions = tile(layout.regions, blob.size)
    return Survey(layout, regions, scan(blob, regions, format_name, allowance))
